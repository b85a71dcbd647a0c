# Claims about what the library finds, for tests/report/run.
# shellcheck disable=SC2154,SC2016 # the runner sets $root, $build and $pid

scenes=$build/tests/inspect

# loses BYTES BLOCKS PROGRAM SCENE...: leaves the check's JSON in `report`.
loses() {
    exits $(($2 ? 23 : 0)) tracegc check --json report -- "$scenes/$3" "${@:4}"
    holds report ".complete and .lost == {bytes: $1, blocks: $2}"
}

# comes_from BYTES PATTERN: the leak of that size has a stack whose functions, joined, match.
comes_from() {
    holds report "any(.leaks[]; .bytes == $1 and ([.stack[].function] | join(\" \") | test(\"$2\")))"
}

claim_stacks_that_begin_alike_are_told_apart() {
    loses 34066 100 stacks lookalikes
    comes_from 66 '^lose shared left lookalikes .*main'
    comes_from 34000 '^lose shared right lookalikes .*main'
    loses 1400 200 stacks moving_frames
    comes_from 1400 '^lose with_variable_frame with_realigned_frame moving_frames .*main'
}

claim_stacks_are_whole_wherever_the_call_is_made() {
    loses 7 1 stacks deep
    comes_from 7 '^lose (descend ){201}deep .*main'
    loses 7 1 stacks in_handler
    comes_from 7 '^lose handler .* in_handler .*main'
    loses 7 2 stacks in_coroutine
    comes_from 7 '^lose coroutine'
    loses 56000 8000 stacks on_minimal_stacks
    comes_from 56000 '^lose worker'
}

claim_a_plugin_is_not_taken_for_the_one_that_it_replaced() {
    local plugin=("${CC:-cc}" -O1 -g -shared -fPIC "$root/tests/inspect/programs/plugin.c")
    "${plugin[@]}" -DLOSER=older -DBYTES=10 -o a.so
    "${plugin[@]}" -DLOSER=newer -DBYTES=20 -o b.so
    loses 90 6 stacks plugins ./a.so ./b.so
    comes_from 30 '^older enter plugins'
    comes_from 60 '^newer enter plugins'
}

claim_stale_words_hide_no_leak() {
    loses 10 1 exits dead_frames
    loses 30 3 exits reused_blocks
    loses 3020401 4 exits dangling_pointers
    loses 10 1 exits cut_tail
    loses 20 2 exits other_threads
}

claim_every_allocation_counts_the_bytes_requested() {
    loses 11111111 9 exits every_size
}

claim_what_a_register_or_libc_holds_is_no_leak() {
    loses 0 0 exits in_a_register
    loses 0 0 exits held_by_libc
}

claim_every_way_out_is_checked() {
    local scene
    for scene in lost_at_exit from_handler quickly as_last_thread; do
        loses 10 1 exits $scene
    done
    (ulimit -n 64 && loses 10 1 exits with_no_descriptor_left)
    loses 110 2 exits as_daemon
    loses 0 0 exits after_failed_exec
}

claim_a_spawned_child_without_the_library_is_noticed() {
    compile static -static 2>/dev/null
    exits 24 tracegc check -- "$scenes/exits" spawning ./static
    loses 0 0 exits spawning /bin/true
}

claim_the_programs_leak_sanitizer_hooks_are_obeyed() {
    loses 10 1 exits exempting
    loses 0 0 exits turning_off
    loses 0 0 exits checking_early
    loses 10 1 exits failing_early
    LD_PRELOAD=$build/libtracegc.so exits 0 "$scenes/exits" asking
    [[ $(<out) == '0 1' && ! -s err ]]
}

claim_the_leaks_option_prints_a_summary() {
    TRACEGC_OPTIONS=leaks=1 LD_PRELOAD=$build/libtracegc.so exits 0 "$scenes/exits" reused_blocks
    shows err '^tracegc: leaks: 48 bytes in 3 blocks provably lost'
    TRACEGC_OPTIONS=leaks=1 LD_PRELOAD=$build/libtracegc.so exits 0 "$scenes/exits" held_by_libc
    shows err '^tracegc: leaks: 0 bytes'
}

claim_reclaimed_blocks_are_charged_to_their_sites() {
    local share='map(.bytes) | add | . > 12e6 and . < 50e6'
    start "$scenes/services" losing_pairs
    exits 0 tracegc leaks --json report "$pid"
    holds report '.reclaimed.bytes > 30e6 and .lost.blocks > 199900 and .lost.blocks <= 200000'
    holds report '.indirect.blocks > 95000 and .direct.blocks > 95000'
    holds report "[.leaks[] | select(.kind == \"direct\" and .stack[0].function == \"lose_pair\")] | $share"
    holds report "[.leaks[] | select(.kind == \"indirect\" and .stack[0].function == \"new_tail\")] | $share"
}

claim_a_small_leak_at_the_start_is_sampled() {
    start "$scenes/services" losing_a_megabyte
    exits 0 tracegc leaks "$pid"
    shows out 'new_tail .*services.c'
}

claim_like_cycles_have_like_heads_reclaimed_or_not() {
    local heads='[.leaks[] | select(.kind == "direct" and .blocks > 20)
        | [.stack[0].function, ((.blocks, .cycles) / 100 | round)]] | sort
        == [["new_large", 10, 10], ["new_owner", 10, 0]]'
    TRACEGC_OPTIONS=sample=1 start "$scenes/services" losing_cycles
    exits 0 tracegc leaks --json report "$pid"
    holds report ".reclaimed.blocks == 0 and ($heads)"
    TRACEGC_OPTIONS=sample=1 start "$scenes/services" reclaiming_cycles
    exits 0 tracegc leaks --json report "$pid"
    holds report ".reclaimed.blocks > 4900 and ($heads)"
}

claim_a_block_that_is_passed_down_belongs_to_the_outer_frame() {
    start "$scenes/services" passing_down
    exits 0 tracegc top --json - "$pid"
    holds out '.holders[0] | .kind == "holder" and (.name | contains("frame of passing_down"))'
}

claim_a_stale_word_in_a_buffer_of_libcs_takes_nothing_from_the_program() {
    start "$scenes/services" with_a_stale_buffer
    exits 0 tracegc top --json - "$pid"
    holds out '.holders[0] | .name == "global chain in services" and .retained.blocks == 300000'
}

claim_a_plugins_thread_local_variable_is_the_threads() {
    echo '__thread void *held; void hold(void) { held = __builtin_malloc(1 << 20); }' |
        "${CC:-cc}" -shared -fPIC -x c - -o plugin.so
    start "$scenes/services" in_a_plugins_variable ./plugin.so
    exits 0 tracegc top "$pid"
    shows <(head -n 1 out) "thread-local storage of thread $pid"
}

claim_a_register_is_traced_to_the_frame_that_uses_it() {
    start "$scenes/services" in_a_register
    soon grep -q 'State:.S' "/proc/$pid/status"
    exits 0 tracegc why "$pid" "$(<ready)"
    shows out 'frame of in_a_register'
}

claim_memory_that_a_clone_lacks_still_holds_its_blocks() {
    start "$scenes/services" beyond_a_clone
    for _ in first second; do
        exits 0 tracegc leaks --json report "$pid"
        holds report '.complete and .lost.blocks == 0'
    done
}

claim_a_stalled_reader_holds_up_nothing() {
    start "$scenes/services" obeying
    "$scenes/stalled_reader" stall "$pid" >reader &
    soon test -s reader
    kill -USR1 "$pid"
    soon grep -q collected ready
    is_answering
    kill -USR2 "$pid"
    soon grep -q alone ready
    lacks ready 'not alone'
    exits 0 tracegc top "$pid"
    shows out '300,000 blocks of'
}

claim_a_process_that_keeps_forking_answers() {
    start "$scenes/services" forking
    exits 0 tracegc top "$pid"
    shows out '300,000 blocks of'
}

claim_a_process_in_a_chroot_answers() {
    ((EUID == 0)) || { echo "only root can chroot" && exit 77; }
    start "$scenes/services" jailed
    exits 0 tracegc top "$pid"
    shows out '300,000 blocks of' 'global chain'
}

claim_precise_heaps_are_shown() {
    LD_PRELOAD=$build/libtracegc.so "$build/demos/binary-trees" 21 >/dev/null &
    pid=$!
    soon has_collected_precisely
    exits 0 tracegc top "$pid"
    shows out 'precise heap'
}

has_collected_precisely() {
    tracegc stats --json - "$pid" 2>/dev/null | jq -e '.precise_heaps[0].collections > 0' >/dev/null
}
