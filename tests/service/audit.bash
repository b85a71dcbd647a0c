# Claims about `tracegc audit`.
# shellcheck disable=SC2154,SC2016 # the runner sets $pid

claim_evidence_counts_though_its_process_is_killed_at_once() {
    exits 25 tracegc audit --json report -- sh -c 'resident hide die; true'
    shows err '^tracegc: audit: unsafe' '#0  make_secret .*resident.c:[0-9]+' '#0  drop_secret'
    holds report '.verdict == "unsafe" and .unsafe == 1 and (.evidence[0] | .use == "free" and
        .allocation_stack[0].function == "make_secret" and .use_stack[0].function == "drop_secret")'
}

claim_a_write_is_found_though_sigterm_ends_the_audit() {
    launch tracegc audit --json report -- resident hide write
    soon has_said_ready 1
    kill -TERM "$pid"
    ends_with 25
    holds report '.evidence[0] | .use == "write" and .allocation_stack[0].function == "make_secret"'
}

claim_a_running_audit_can_be_asked() {
    launch tracegc audit -- resident hide free
    soon has_said_ready 1
    exits 25 tracegc audit "$pid"
    shows out 'audit: unsafe' make_secret drop_secret
    exits 0 tracegc stats --tree --json - "$pid"
    holds out '.audit.verdict == "unsafe" and .statistics.condemned_freed > 8'
    exits 26 tracegc stats --health --tree "$pid"
    exits 1 tracegc set --tree "$pid" mode=collect
    shows err 'refused: its audit found'
    kill -TERM "$pid"
    ends_with 25
}

claim_an_audit_without_evidence_passes_on_the_programs_status() {
    seq 100000 >numbers
    exits 0 tracegc audit -- jq 'ltrimstr("x")' numbers
    shows err 'audit: no evidence'
    exits 3 tracegc audit -- sh -c 'jq "ltrimstr(\"x\")" numbers; exit 3'
    exits 127 tracegc audit -- no-such-program
}

claim_an_audit_that_saw_too_little_has_no_verdict() {
    seq 100000 >numbers
    exits 24 tracegc audit -- true
    shows err 'no process completed a cycle'
    exits 24 tracegc audit -- sh -c 'jq "ltrimstr(\"x\")" numbers; resident deaf exit'
    shows err 'resident \(pid [0-9]+\) allocated .* could not be judged: its cycles were skipped'
}

claim_a_large_process_that_escapes_the_audit_is_named() {
    launch tracegc audit -- env -i "$scratch/bin/resident" lose-lists
    soon has_said_ready 1
    sleep 0.1
    kill -TERM "$pid"
    ends_with 24
    shows said 'resident \(pid [0-9]+\) holds .* not loaded the library'
}
