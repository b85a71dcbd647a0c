# Claims about what `check` sees: pools, stale words, exec, children, bad frees and the heap's use.
# shellcheck disable=SC2154,SC2016 # the runner sets $root, $here, $build and $subject

conduct=$build/tests/report/conduct

# gate STATUS FLAG... -- PROGRAM...: leaves the JSON in `report`.
gate() {
    exits "$1" tracegc check --json report "${@:2}"
}

claim_private_pools_are_switched_off_unless_the_user_says() {
    local losing='import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object("x" * int("333")))'
    gate 23 -- /usr/bin/python3 -c "$losing"
    holds report '.lost.blocks == 1 and .lost.bytes > 333'
    gate 23 -- env -i /usr/bin/python3 -c "$losing"
    gate 0 --no-unpool -- /usr/bin/python3 -c "$losing"
    echo 'void *g_slice_alloc0(unsigned long); int main(void) { return !g_slice_alloc0(120); }' |
        "${CC:-cc}" -x c - -o slices -l:libglib-2.0.so.0
    gate 23 -- ./slices
    holds report '.lost == {bytes: 120, blocks: 1}'
    local show='echo "$PYTHONMALLOC $G_SLICE $USE_ZEND_ALLOC"'
    [[ $(G_SLICE=mine tracegc run --unpool -- sh -c "$show") == 'malloc mine 0' ]]
    [[ $(tracegc run -- sh -c "$show") == '  ' ]]
}

claim_only_immortal_python_strings_are_meant_to_stay() {
    local immortal=4294967295
    gate 0 --snapshot heap -- "$conduct" lose_python_object $immortal str 0 \
        lose_python_object $((immortal - 9)) str 16
    exits 0 tracegc leaks heap
    gate 23 -- "$conduct" lose_python_object $immortal str 0 lose_python_object 1 str 0 \
        lose_python_object $immortal string 0
    holds report '.lost == {bytes: 140, blocks: 4}'
}

claim_a_free_threaded_python_does_not_get_the_switch_that_kills_it() {
    echo 'char *getenv(const char *); void _Py_DecRefShared(void *object) { (void)object; }
        int main(void) { return getenv("PYTHONMALLOC") ? 1 : !getenv("G_SLICE"); }' |
        "${CC:-cc}" -x c - -o python3t -rdynamic
    gate 0 -- ./python3t
    exits 0 tracegc run --unpool -- ./python3t
}

claim_a_buffer_that_is_live_at_exit_hides_no_leak_and_loses_no_block() {
    [[ $(uname -m) == x86_64 ]] || { echo "only that machine's code is read" && exit 77; }
    "${CC:-cc}" -O0 -D_GNU_SOURCE -I"$root/include" -o plain "$here/programs/conduct.c"
    local program
    for program in "$conduct" ./plain; do
        gate 23 -- "$program" hide_under_buffer
        holds report '.lost == {bytes: 1234, blocks: 1}'
        gate 0 -- "$program" hold_beside_buffer
    done
}

claim_an_inherited_block_holds_what_a_child_puts_in_it() {
    gate 0 -- "$conduct" make_holder in_child hold 11 'done'
    gate 23 -- "$conduct" make_holder hold 3 in_child hold 40 hold 500 'done'
    holds report '.lost == {bytes: 40, blocks: 1}'
    gate 0 -- "$conduct" make_holder in_child hold 11 leave_child 'done'
}

claim_what_is_lost_before_exec_counts_once() {
    gate 23 -- "$conduct" lose 11 execute "$conduct" lose 200
    holds report '.complete and .lost == {bytes: 211, blocks: 2} and (.processes | length) == 2'
    gate 0 -- "$conduct" execute /bin/true word
    holds report '.processes | length == 1'
    touch unrunnable
    gate 23 -- "$conduct" lose 11 execute "$PWD/unrunnable"
    holds report '(.processes | length) == 1 and (.leaks | map(select(.bytes == 11).blocks)) == [1]'
    gate 0 -- sh -c 'true; /bin/true; exec /bin/true'
}

claim_a_child_is_followed_into_a_cleared_environment() {
    gate 23 -- env -i "$conduct" lose 5
    holds report '.complete and .lost.bytes == 5'
    gate 23 -- "$conduct" spawn_bare "$conduct" lose 6
    holds report '.complete and .lost.bytes == 6'
    gate 23 -- "$conduct" system_bare "$conduct lose 7"
    holds report '.complete and .exit_status == 0 and .lost.bytes == 7'
    gate 0 -- "$conduct" spawn_bare /usr/bin/env
    shows out '^LD_PRELOAD=.*libtracegc.so:libm.so.6$'
    [[ -z $(tracegc run -- env -i /usr/bin/env) ]]
}

compile_pidfd_spawn() {
    "${CC:-cc}" -D_GNU_SOURCE -I"$root" -shared -fPIC -o newer.so "$here/programs/pidfd_spawn.c"
}

claim_a_static_child_of_pidfd_spawn_is_not_clean() {
    compile static -static 2>/dev/null
    compile_pidfd_spawn
    LD_PRELOAD=$PWD/newer.so gate 24 -- "$conduct" spawn_by_pidfd ./static
    shows err 'static \(pid [0-9]+\) is statically linked'
    LD_PRELOAD=$PWD/newer.so gate 0 -- "$conduct" spawn_by_pidfd /bin/true
}

claim_a_child_that_passes_two_wrappers_counts_once() {
    compile_pidfd_spawn
    OVER_POSIX_SPAWN=1 LD_PRELOAD=$PWD/newer.so gate 0 -- "$conduct" spawn_by_pidfd /bin/true
    holds report '.complete and (.processes | length) == 2'
}

claim_each_unchecked_process_is_named_with_its_cause_and_can_be_left_out() {
    local dying=("$conduct" mark Dies in_child abort 'done')
    gate 24 -- "${dying[@]}"
    shows err 'conduct \(pid [0-9]+, in test Dies\) was killed by signal 6'
    gate 0 --children exited -- "${dying[@]}"
    holds report '.complete and (.unchecked | map([.test, .counted])) == [["Dies", false]]'
    gate 23 --children exited -- "$conduct" in_child lose 8 'done'
    gate 134 --children exited -- "$conduct" abort
    holds report '.complete == false'
    gate 23 --children none -- "$conduct" lose 1 in_child lose 8 'done' in_child abort 'done'
    holds report '.complete and .lost.bytes == 1'

    compile static -static 2>/dev/null
    local three=(sh -c '"$0" lose 3; "$1" block; ./static; exit 0' "$conduct" "$subject")
    gate 23 --only 'cond*' -- "${three[@]}"
    holds report '.complete and .lost.bytes == 3'
    gate 23 --skip static --skip '*/conduct' -- "${three[@]}"
    holds report '.complete and .lost.bytes == 1001'
    gate 24 --only absent -- "${three[@]}"
    shows err 'no process to check'
}

claim_a_sanitizer_is_named_as_the_obstacle() {
    compile by-gcc -fsanitize=address
    CC=clang compile by-clang -fsanitize=address
    local program
    for program in ./by-gcc ./by-clang; do
        tracegc check -- $program 2>err && false
        shows err '^Incomplete: .*is built with AddressSanitizer'
    done
}

claim_a_full_temporary_folder_is_named_as_the_obstacle() {
    unshare -rm true || { echo "needs a mount namespace" && exit 77; }
    mkdir small
    local full='mount -t tmpfs -o size=64k none small; head -c "$0" /dev/zero >small/filler
        TMPDIR=$PWD/small exec tracegc check -- "$@"'
    exits 24 unshare -rm sh -c "$full" 65536 "$subject" block
    shows err 'small is full'
    exits 24 unshare -rm sh -c "$full" 45056 "$subject" block
    shows err 'could not save its snapshot in .*small: No space left'
}

claim_each_leak_is_put_down_to_its_test() {
    gate 23 --junit cases.xml -- "$conduct" lose 1 mark 'a<&>' lose 20 mark clean mark b lose 300 \
        in_child execute "$conduct" lose 4000 'done' mark '' lose 50000
    holds report '[.tests[] | select(.marked) | [.name, .lost.bytes]] == [["a<&>", 20], ["clean", 0], ["b", 4300]]
        and ([.tests[].lost.bytes] | add) == .lost.bytes and .lost.bytes == 54321'
    shows err ' 4,300 +2  b$' 'in test b and 1 other, allocated at' ' 50,001 +2  outside any test'
    [[ $(xmllint --xpath 'concat(/*/@tests, /*/@failures, count(//testcase), count(//failure))' cases.xml) == 4343 ]]
    xmllint --xpath 'string(//testcase[@name="a<&>"]/failure)' cases.xml >failure
    shows failure '^Direct leak of 20 bytes' ' lose .*conduct.c'
    gate 24 --junit cases.xml -- "$conduct" mark dies in_child abort 'done'
    [[ $(xmllint --xpath 'count(//testcase[@name="dies"]/error)' cases.xml) == 1 ]]
}

claim_a_bad_free_shows_its_three_stacks() {
    local names='.bad_frees[0] | [.kind, ((.stack, .first_free, .allocation) | .[0].function)]' bytes
    for bytes in 40 3000000; do
        gate 134 -- "$conduct" churn free_twice $bytes
        holds report "$names"' == ["double", "free_twice", "first_free", "make"]'
    done
    shows err 'This call:' 'first freed at:' 'allocated at:'
    gate 24 --children exited -- "$conduct" in_child free_middle 'done'
    holds report "$names"' == ["invalid", "free_middle", null, "make"]'
    gate 134 -- "$conduct" free_local
    holds report "$names"' == ["invalid", "free_local", null, null]'
    gate 134 -- "$conduct" free_global
    shows err 'in static memory' ' free_global '
}

claim_the_heap_profile_has_the_peak_and_the_busiest_stack() {
    gate 0 --heap-profile -- "$conduct" churn spike in_child churn 'done'
    holds report '.peak | .bytes == 1000001 and .blocks == 100 and .stacks[0].bytes == 990000
        and .stacks[0].stack[1].function == "spike"'
    holds report '.allocated | .blocks == 80101 and .stacks[0].stack[1].function == "churn"'
    shows err 'The peak was 1,000,001 bytes in 100 blocks'
    gate 0 -- "$conduct" spike
    holds report 'has("peak") or has("descriptors") | not'
}

claim_descriptors_left_open_have_their_stacks() {
    gate 0 --descriptors -- env -i "$conduct" leave_open in_child 'done' 7</dev/zero
    holds report '[.descriptors[] | [(.target | sub(":.*"; "")), .stack[1].function]] ==
        (["/dev/null", "/proc/version", "pipe", "socket"] | map([., "leave_open"]))'
    shows err '^4 descriptors left open'
}

claim_a_snapshot_at_exit_names_objects_by_their_class() {
    cp "$build/tests/report/shapes" .
    gate 23 --snapshot 'at-%p' -- ./shapes
    local saved
    saved=at-$(jq .processes[0].pid report)
    rm shapes
    exits 0 tracegc leaks --json - "$saved"
    holds out ".lost == $(jq -c .lost report)"
    exits 0 tracegc top --rows 0 --json top "$saved"
    shows out '10 geometry::Square objects of 16 B' '20 geometry::Circle objects of 16 B'
    exits 0 tracegc why "$saved" "$(jq -r '.. | objects | select(.class == "geometry::Circle").address' top)"
    shows out '16 bytes \(geometry::Square\)' '16 bytes \(geometry::Circle\)'
}

claim_every_output_name_takes_the_pid() {
    local flag flags=()
    for flag in json html sarif junit pprof folded write-baseline merge-baseline write-suppressions snapshot; do
        flags+=("--$flag" "$flag.%p")
    done
    exits 0 tracegc check "${flags[@]}" -- sh -c 'echo $$'
    [[ $(compgen -G "*.$(<out)" | wc -l) == 10 ]]
    exits 0 tracegc top --json 'top.%p' "$here/files/version1.snapshot"
    exits 0 tracegc run --stats --log 'log.%p' -- sh -c 'echo $$'
    [[ -s top.42 && -s log.$(<out) ]]
}

claim_sarif_blames_the_projects_own_line() {
    mkdir -p .git 'my src' build
    cp "$here/programs/subject.c" 'my src'
    (cd build && "${CC:-cc}" -g '../my src/subject.c' -o program)
    (cd build && exits 23 tracegc check --sarif ../log --json ../report -- ./program block ring child-crashes)
    holds log '.version == "2.1.0" and (.runs[0] | .invocations[0].executionSuccessful == false
        and (.results | map(.ruleId)) == ["direct-leak", "direct-leak", "indirect-leak", "indirect-leak"]
        and all(.results[] as $result | .tool.driver.rules[$result.ruleIndex].id == $result.ruleId; .))'
    holds log '.runs[0].results[0].locations[0].physicalLocation == {
        artifactLocation: {uri: "my%20src/subject.c", uriBaseId: "%SRCROOT%"},
        region: {startLine: '"$(line_of 'my src/subject.c' 'calloc(1, bytes)')"'}}'
    holds log "([.runs[0].results[].properties.bytes] | add) == $(jq .lost.bytes report)"
    [[ -z ${SARIF_SCHEMA-} ]] || /usr/bin/python3 -m jsonschema -i log "$SARIF_SCHEMA"
}
