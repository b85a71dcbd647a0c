# Claims about where the memory is, health, metrics and control.
# shellcheck disable=SC2154,SC2016 # the runner sets $pid, $mib and $root

# In jq: whether a number of bytes is from that many MiB to a few more.
readonly near='def near($mib): . >= $mib * 1048576 and . < ($mib + 4) * 1048576;'

claim_stats_and_diff_account_for_all_that_is_resident() {
    start "" spread
    exits 0 tracegc stats "$pid"
    shows out 'live +unknown +no cycle' 'live_bytes +unknown'
    exits 0 tracegc snapshot "$pid" old
    kill -USR1 "$pid"
    soon has_said_ready 2
    exits 0 tracegc collect "$pid"
    exits 0 tracegc stats --json report "$pid"
    shows out 'live +2[0-9.]+ MiB +[0-9]+%  as of a cycle [0-9.]+ m?s earlier'
    local resident
    resident=$(awk '/^VmRSS/ { print int($2 / 1024) - 2 }' "/proc/$pid/status")
    holds report "$near"'.memory | (.parts | add) == .resident_bytes and .descriptors > 100 and
        (.resident_bytes | near('"$resident"')) and (.parts | .lost == null and (.live | near(23)) and
        (.stacks | near(16)) and (.other_anonymous | near(47)) and (.shared | near(8)))'
    exits 0 tracegc diff --json report old "$pid"
    shows out '\+(47|48|49)\.[0-9] MiB .* other anonymous' '\+1[67]\.[0-9] MiB .* stacks' '\+100 .* open descriptors'
    holds report '.memory.new | (.parts | add) == .resident_bytes and .parts.lost != null'
}

claim_a_leak_that_is_reclaimed_is_healthy() {
    start "" leak
    soon answers '.statistics.uptime_ns > 1e9' stats "$pid"
    exits 0 tracegc stats --health "$pid"
    shows out '^ok'
}

claim_a_heap_that_grows_onto_the_shelf_is_healthy() {
    start mode=shelve leak
    soon answers '.statistics.uptime_ns > 1.5e9' stats "$pid"
    answers '.statistics | has("shelf_trouble") | not' stats "$pid" || { echo "no shelf here" && exit 77; }
    answers '.statistics.shelved_bytes > 16e6' stats "$pid"
    exits 0 tracegc stats --health "$pid"
}

# turns_unhealthy PATTERN
turns_unhealthy() {
    soon answers '.health.state != "ok"' stats --health "$pid"
    exits 26 tracegc stats --health "$pid"
    shows out "$1"
    (($(wc -l <out) == 1))
}

claim_growth_that_no_cycle_stops_is_unhealthy() {
    start "" grow heap
    turns_unhealthy '^growing: resident .* grew by .* in its heap .*tracegc top'
    kill_it
    start "" grow mmap
    turns_unhealthy '^growing: resident .* outside its heap'
}

claim_standing_down_is_unhealthy_and_shows_no_zero() {
    start "" deaf
    turns_unhealthy '^stood-down: resident .* a thread'
    exits 24 tracegc collect "$pid"
    shows err 'cycle skipped: a thread'
    exits 24 tracegc top "$pid"
    shows out '^It is unknown what is held'
    exits 0 tracegc stats --prometheus - "$pid"
    shows out '^tracegc_standing_down\{.*reason="a thread' 'state="stood-down"\} 1'
    lacks out '^tracegc_live_bytes|part="live"'
}

claim_metrics_pass_promtool_whatever_the_program_is_called() {
    cp "$scratch/bin/resident" $'a"b\\c\nd'
    launch tracegc run -- $'./a"b\\c\nd' leak
    soon has_said_ready 1
    exits 0 tracegc stats --prometheus node.prom "$pid"
    promtool check metrics <node.prom
    shows node.prom '^tracegc_reclaimed_bytes_total\{.*\} [1-9]' '^tracegc_stall_seconds_bucket.*le="0.065536"'
    # Each metric that a rule names must be one that we write.
    grep -oE 'tracegc_[a-z_]+' "$root/packaging/monitoring/tracegc-alerts.yml" | sort -u >named
    while read -r name; do
        shows node.prom "^(# TYPE )?${name}[ {]"
    done <named
}

claim_the_alert_rules_fire_and_the_units_are_sound() {
    cp "$root"/packaging/monitoring/* "$here/alerts_test.yml" .
    promtool test rules alerts_test.yml >out || { cat out && false; }
    sed -i "s|^ExecStart=|&$scratch/bin/|" tracegc-metrics.service
    exits 0 systemd-analyze verify --man=no ./tracegc-metrics.{service,timer}
    lacks err tracegc-metrics
}

claim_ps_lists_each_process_that_has_the_library() {
    needs_root
    unshare --pid --fork --mount-proc true || { echo "needs a PID namespace" && exit 77; }
    mkfifo first second
    exits 0 unshare --pid --fork --mount-proc bash -ec '
        tracegc run -- resident leak >first &
        tracegc run --mode off -- resident spread >second &
        sleep 60 &
        read -r <first && read -r <second
        tracegc ps --json report --prometheus node.prom'
    shows out 'MiB .* collect +ok +resident leak' ' off +ok +resident spread'
    holds report '.processes | length == 2'
    promtool check metrics <node.prom
}

claim_watch_follows_a_process_until_it_ends() {
    start "" leak
    exits 0 tracegc watch --interval 0.05 --rows 3 "$pid"
    (($(grep -cE '^[0-9:]{8} .* MiB .* collect +ok$' out) == 3))
    tracegc watch --interval 0.05 "$pid" >lines 2>err &
    soon test -s lines
    kill_it
    wait $!
    shows err 'has exited'
}

# loses_more: has the scene lose its blocks once more.
loses_more() {
    local times
    times=$(wc -l <ready)
    kill -USR1 "$pid"
    soon has_said_ready $((times + 1))
}

claim_mode_limit_and_sample_change_without_a_restart() {
    start mode=off:sample=0 leak-on-signal 20
    exits 1 tracegc collect "$pid"
    shows err 'refused: it runs with mode=off'
    exits 0 tracegc leaks --json - "$pid"
    holds out '.leaks == [] and .lost.bytes > 20e6'
    exits 0 tracegc set "$pid" sample=4K
    loses_more
    answers "$names_the_leak and .reclaimed.bytes == 0" leaks "$pid"

    exits 0 tracegc set "$pid" mode=collect
    exits 0 tracegc collect "$pid"
    shows out 'reclaimed 4[0-9],[0-9,]+ bytes'
    exits 0 tracegc set "$pid" limit=3M
    shows out 'mode=collect limit=3.0 MiB sample=4.0 KiB'
    loses_more
    answers '.statistics.cycles > 7' stats "$pid"

    exits 0 tracegc set "$pid" mode=off
    exits 0 tracegc stats --json before "$pid"
    loses_more
    answers ".statistics.cycles == $(jq .statistics.cycles before)" stats "$pid"
    for bad in mode=fast limit=lots stress=1M mode; do
        exits 2 tracegc set "$pid" "$bad"
    done
}

claim_mode_off_honours_sample() {
    start mode=off:sample=1 leak-on-signal 1
    exits 0 tracegc leaks "$pid"
    shows out 'Direct leak of [0-9,]+ bytes in 1,0[0-9]{2} blocks' lose_reply
}

claim_another_user_can_change_nothing() {
    needs_root
    start "" leak-on-signal 1
    local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    exits 1 "${nobody[@]}" tracegc set "$pid" mode=off
    shows err 'only root or its own user'
    exits 1 "${nobody[@]}" tracegc collect "$pid"
    answers '.statistics | .mode == "collect" and .cycles == 0' stats "$pid"
}

claim_lists_lost_all_at_once_have_one_direct_block_each() {
    start "" lose-lists
    exits 0 tracegc collect "$pid"
    exits 0 tracegc leaks --json - "$pid"
    holds out '.reclaimed.blocks > 930000 and (.direct.blocks | . > 19900 and . < 20100)'
}

claim_a_busy_programs_small_leak_is_named_within_a_fifth() {
    start "" busy
    exits 0 tracegc leaks --json report "$pid"
    for share in lose_rarely:1 lose_sometimes:4 lose_often:15; do
        holds report "[.leaks[] | select(.stack[0].function == \"${share%:*}\") | .bytes] | add /
            (48 * $mib / 20 * ${share#*:}) | . > 0.8 and . < 1.2"
    done
}
