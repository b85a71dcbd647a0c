# Claims about record=DIR, and the log.
# shellcheck disable=SC2154,SC2016 # the runner sets $pid and $mib

readonly names_the_leak='.leaks[0].stack[0].function == "lose_reply"'

claim_a_daemon_killed_at_any_moment_leaves_its_leak_on_record() {
    for ((kills = 0; kills < ${KILLS:-10}; kills++)); do
        # An audit writes after every cycle, so that many kills come in the middle of a write.
        local modes=(collect audit) statuses=(0 24)
        start "record=$kills:stress=256K:mode=${modes[kills % 2]}" leak
        sleep "0.0$((RANDOM % 900 + 100))"
        kill_it
        exits "${statuses[kills % 2]}" tracegc leaks "./$kills"
        shows out '#0  lose_reply'
    done
}

claim_a_record_has_the_life_of_a_killed_process_and_none_of_its_data() {
    start record=records leak
    soon answers '.statistics.cycles >= 3 and .processes[0].life == "running"' stats records
    kill_it
    exits 0 tracegc stats --json report --html page records
    shows out '\[killed\] resident leak' 'Resident memory: [0-9.]+ MiB at the last record'
    holds report '.processes[0] | .life == "killed" and (.history | length > 3 and
        last.reclaimed_bytes > 0 and last.resident_bytes > 8e6)'
    shows page '"timelines":\[\{"name":"resident"'
    exits 0 tracegc leaks --json - records/*
    holds out "$names_the_leak"
    [[ $(stat -c %a:%s records/*) == 600:62464 ]]
    lacks records/* QQQQ
    exits 1 tracegc top records
    shows err 'a record does not say who holds'
}

claim_recording_keeps_no_thread_and_no_descriptor() {
    start "" leak-on-signal 20
    ls "/proc/$pid/fd" >without
    start record=records leak-on-signal 20
    ls "/proc/$pid/fd" >with
    diff without with
    soon grep -q '^Threads:.1$' "/proc/$pid/status"
    answers "$names_the_leak" leaks records
}

claim_a_record_names_what_holds_memory_and_why_cycles_were_skipped() {
    start record=grown grow heap
    kill_it
    exits 0 tracegc leaks grown
    shows out 'Still allocated at the last record' '#0  keep_entry'
    start record=skipped deaf
    kill_it
    exits 24 tracegc leaks skipped
    shows out 'cycle was skipped, since a thread'
}

claim_workers_forked_without_rights_are_on_record_or_counted() {
    needs_root
    mkdir -m 700 records
    start record=records confined-family 17
    soon has_said_ready 17
    kill_it
    exits 24 tracegc leaks --json report records
    shows out '2 more processes of that program could not create a record'
    holds report "(.processes | length == 16) and $names_the_leak"
    exits 24 tracegc stats records
    shows out 'resident workers, 15 processes'
}

claim_children_that_end_well_leave_no_files() {
    exits 0 tracegc run --record records -- resident short-children
    exits 0 tracegc stats --json - records
    holds out '[.processes[].life] == ["exited"]'
}

# refused PATTERN: the file `bad.record` gets that error, alone and beside a good one.
refused() {
    exits 1 tracegc stats bad.record
    shows err "bad.record: .*$1"
    cp bad.record records
    exits 24 tracegc leaks records
    shows out "Incomplete: records/bad.record: .*$1" lose_reply
}

# spoil OFFSET...
spoil() {
    local offset
    cp good bad.record
    for offset; do
        printf '\377\377' | dd of=bad.record bs=1 seek="$offset" conv=notrunc status=none
    done
}

claim_a_cut_or_corrupt_record_gets_a_clear_error() {
    start record=records leak-on-signal 12
    kill_it
    cp records/* good
    for bytes in 0 5 100 2000 62463; do
        head -c "$bytes" good >bad.record
        refused truncated
    done
    spoil 0 && refused 'not a tracegc record'
    spoil 8 && refused 'newer than this tracegc'
    spoil 24 && refused damaged
    spoil 1100 31820 && refused damaged
    mkdir empty
    exits 1 tracegc stats empty
    shows err 'no record is in this directory'
}

claim_a_program_outlives_the_loss_of_its_record() {
    start record=records:stress=1M:mode=audit leak-on-signal 4
    truncate -s 0 records/*
    kill -USR1 "$pid"
    soon has_said_ready 2
    (ulimit -f 1 && exits 0 tracegc run --record small -- true)
    shows err 'keeping no record in small: File too large'
    exits 0 tracegc run --record /proc/none -- true
    shows err 'keeping no record in /proc/none'
}

claim_log_lines_end_with_the_time_the_pid_and_the_name() {
    start log=log:log_cycles=1:bogus=1 leak-on-signal 20
    local stamp="time=20[0-9]{2}-[01][0-9]-[0-3][0-9]T[0-9:.]{12}Z pid=$pid name=resident\$"
    shows log "^tracegc: cycle 2: marking=[a-z]+ reclaimed_bytes=[1-9].* $stamp" "bogus.* $stamp"
    local logged
    logged=$(date -d "$(sed -nE '1s/.* time=([^ ]+).*/\1/p' log)" +%s)
    ((logged <= EPOCHSECONDS && logged > EPOCHSECONDS - 600))
    exits 0 tracegc run --stats -- true
    shows err '^tracegc: cycles=0 skipped=0 reclaimed_bytes=0 marking=stop .* name=true$'
}
