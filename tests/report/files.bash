# Claims about the command line, snapshot files and output formats. No library is involved.
# shellcheck disable=SC2154,SC2016 # the runner sets $here, $root and $build

shop=$here/files/version1.snapshot
hostile=$'</script><img src=x onerror="window.broken=1"><!--\e[2J\n;\xff"\\ %n 12'

claim_mistakes_in_usage_are_named() {
    exits 0 tracegc --version
    shows out "^tracegc $(sed -n 's/.*TRACEGC_VERSION "\(.*\)"/\1/p' "$root/include/tracegc/version.h")$"
    exits 2 tracegc frobnicate
    shows err frobnicate
    exits 2 tracegc leaks --frobnicate "$shop"
    shows err frobnicate
    exits 2 tracegc top --rows -1 "$shop"
    exits 2 tracegc why "$shop"
    exits 2 tracegc why "$shop" 0xzz
    exits 2 tracegc check --json -- true
    exits 2 tracegc run --stress lots -- true
    shows err 'stress needs a size'
}

claim_files_of_version_1_still_read() {
    exits 0 tracegc leaks --json report "$shop"
    holds report '.version == 1 and .complete and .lost == {bytes: 564, blocks: 7}
        and .indirect.blocks == 1 and .reclaimed.bytes == 400 and .suppressed.bytes == 7
        and .leaks[1].cycles == 1 and .leaks[0].stack[1].function == "print_receipt"'
    shows <(head -n 1 out) '^564 bytes in 7 blocks lost'
    exits 0 tracegc top --json - "$shop"
    holds out '.holders | map(.name) == ["global orders in shop", "precise heap \"scripts\"",
        "stack of thread 42 \"till\"", "mapping /var/stock at 0x7000000"]'
    exits 0 tracegc stats "$shop"
    shows out '3.0 MiB heap' 'io_uring is in use' '1 us to 2 us +5 ' 'precise heap "scripts"'
    exits 0 tracegc leaks --baseline "$here/files/version1.baseline" --json - "$shop"
    holds out '.lost.blocks == 0 and .in_baseline.blocks == 7'
}

claim_why_takes_an_address_or_a_function() {
    exits 0 tracegc why --json - "$shop" 0x200000009c10
    holds out '.paths[0] | .variable == "orders" and .length == 21 and .steps[0].offset == 16'
    exits 0 tracegc why "$shop" add_note
    shows out 'held by global orders'
    exits 0 tracegc why "$shop" pair_up
    shows out 'is lost'
    exits 1 tracegc why "$shop" add
    exits 1 tracegc why "$shop" 0x10
    shows err 'no block'
}

claim_bad_files_get_a_clear_error() {
    head -c 300 "$shop" >short
    { head -c 300 "$shop" && printf '!' && tail -c +302 "$shop"; } >changed
    { head -c 8 "$shop" && printf '\2' && tail -c +10 "$shop"; } >later
    local pair
    for pair in short:truncated changed:damaged later:newer '/dev/zero:not a tracegc' .:directory; do
        exits 1 tracegc leaks --json report "${pair%:*}"
        shows err "${pair#*:}"
        [[ ! -s out && ! -e report ]]
    done
    head -c 100 "$here/files/version1.baseline" >short
    jq '.version = 2' "$here/files/version1.baseline" >later
    for pair in short:truncated later:newer; do
        exits 1 tracegc check --baseline "${pair%:*}" -- touch ran
        shows err "${pair#*:}"
    done
    exits 1 tracegc check --json absent/report -- touch ran
    [[ ! -e ran ]]
}

claim_a_failed_write_keeps_the_old_file() {
    mkdir folder
    echo old >folder/saved
    (ulimit -f 1 && trap '' XFSZ && exits 1 tracegc snapshot "$shop" folder/saved)
    shows err 'cannot write'
    [[ $(<folder/saved) == old && $(ls -A folder) == saved ]]
    exits 1 bash -c 'tracegc top "$1" >/dev/full' - "$shop"
}

claim_files_saved_on_windows_mean_the_same() {
    printf '\xef\xbb\xbfleak:print_receipt \r\n\r\n' >rules
    LSAN_OPTIONS="verbosity=0,suppressions='rules'" exits 0 tracegc leaks --json - "$shop"
    holds out '.lost.bytes == 64'
    printf '# old line ends\rleak:print_receipt\r' >rules
    exits 0 tracegc leaks --suppressions rules --json - "$shop"
    holds out '.lost.bytes == 64'
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$here/files/version1.baseline"; } >baseline
    exits 0 tracegc leaks --baseline baseline --json - "$shop"
    holds out '.lost.bytes == 0'
}

claim_colour_is_for_terminals_only() {
    TERM=xterm script -qec "tracegc top '$shop'" /dev/null >painted
    shows painted $'\e\\['
    TERM=xterm NO_COLOR=1 script -qec "tracegc top '$shop'" /dev/null >plain
    tracegc top "$shop" >>plain
    lacks plain $'\e'
}

claim_hostile_names_stay_text() {
    synthesize shop "$hostile" >snapshot
    {
        tracegc leaks --json json --folded folded --write-baseline baseline snapshot
        tracegc top snapshot
        tracegc why snapshot xmalloc
        tracegc stats snapshot
        tracegc diff "$shop" snapshot
    } >text
    lacks text $'\e|^;'
    iconv -f UTF-8 -t UTF-8 text folded >/dev/null
    holds json '.leaks[0].stack[1].function | contains("\\x1b[2J\\x0a;\\xff\"")'
    holds baseline '.leaks | length == 2'
    [[ $(awk -F';' '{ print NF }' folded | xargs) == "3 3 3" ]]
}

claim_the_real_pprof_reads_the_profile() {
    tracegc leaks --pprof lost "$shop" >/dev/null
    exits 0 go tool pprof -top -cum -lines -unit=B lost
    shows out 'Type: lost_space' '564B total' '500B .* print_receipt /src/shop.c:30'
    tracegc top --pprof live "$shop" >/dev/null
    exits 0 go tool pprof -top -cum -sample_index=inuse_objects live
    shows out ' 42 total' ' 20 .* add_note'
}

claim_top_folds_a_million_blocks_in_little_memory() {
    local shape
    for shape in list tree lru global-array; do
        synthesize $shape 1000000 >snapshot
        (ulimit -v 150000 && exits 0 tracegc top --json - snapshot)
        holds out '.holders[0] | .retained.blocks == 1000000 and .children[0].children == []'
    done
}
