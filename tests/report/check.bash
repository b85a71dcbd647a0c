# Claims about `run` and `check`.
# shellcheck disable=SC2154,SC2016 # the runner sets $here, $build and $subject

claim_run_passes_everything_through() {
    exits 7 tracegc run -- sh -c 'cat; echo "$1" >&2; exit 7' - '--a b' <<<input
    [[ $(<out) == input && $(<err) == '--a b' ]]
    exits 143 tracegc run -- sh -c 'kill $$'
    exits 127 tracegc run -- ./absent
    TRACEGC_OPTIONS=verify=1 exits 0 tracegc run --audit --stats -- sh -c 'echo "$TRACEGC_OPTIONS"'
    [[ $(<out) == verify=1:mode=audit:stats=1 ]]
    shows err 'cycles='
}

claim_the_library_is_found_from_a_moved_tree_with_an_awkward_name() {
    local tree='a b:$c'
    mkdir -p "$tree"/{bin,lib}
    cp "$build/tracegc" "$tree/bin"
    exits 1 "$tree/bin/tracegc" run -- true
    shows err 'cannot find libtracegc'
    cp "$build/libtracegc.so" "$tree/lib/libtracegc.so.0"
    ln -s "$tree/bin/tracegc" link
    TMPDIR=$PWD exits 23 ./link check -- "$subject" block
}

claim_check_counts_requested_bytes_and_names_inlined_lines() {
    local source=$here/programs/subject.c
    exits 23 tracegc check --json report -- "$subject" block ring 5
    [[ ! -s out ]]
    holds report '.complete and .exact and .exit_status == 5 and .lost == {bytes: 1121, blocks: 4}
        and .direct.blocks == 2 and ([.leaks[].cycles] | add) == 1'
    shows err "folded_in .*subject.c:$(line_of "$source" 'the inlined line') \(inlined\)" \
        "lose_block .*subject.c:$(line_of "$source" 'the calling line')$"
}

claim_check_keeps_a_clean_programs_output_and_status() {
    exits 0 tracegc check -- "$subject"
    shows err 'no leaks'
    exits 5 tracegc check -- "$subject" 5
    exits 0 tracegc check -- /usr/bin/python3 -c 'import json; print(input())' <<<hello
    [[ $(<out) == hello ]]
}

claim_check_finds_the_leak_in_jq() {
    [[ $(jq --version) == jq-1.6 ]] || { echo "later versions do not leak" && exit 77; }
    seq 1000 | exits 23 tracegc check --json report -- jq 'ltrimstr("x")'
    holds report '.lost == {bytes: 76000, blocks: 2000}'
    shows err '76,000 bytes in 2,000 blocks'
}

claim_check_covers_children_and_counts_each_leak_once() {
    exits 23 tracegc check --json report -- "$subject" block child-loses
    holds report '.complete and .lost.bytes == 1121 and (.processes | length) == 2'
    exits 23 tracegc check --json report -- sh -c '"$0" block; (sleep 0.2; "$0" ring) & exit 0' "$subject"
    holds report '.complete and ([.processes[] | select(.executable | endswith("subject")).lost.bytes] | add) == 1121'
}

claim_check_is_never_falsely_clean() {
    compile static -static 2>/dev/null
    exits 24 tracegc check --json report -- ./static block
    shows err 'statically linked'
    holds report '.complete == false'
    exits 3 tracegc check -- ./static 3
    exits 24 tracegc check -- sh -c './static; exit 0'
    exits 24 tracegc check -- "$subject" child-crashes
    exits 139 tracegc check --json report --write-baseline baseline -- "$subject" crash
    holds report '.complete == false and .signal == 11'
    [[ ! -e baseline ]]
    exits 127 tracegc check --json report -- ./absent
    holds report '.complete == false'
    exits 24 tracegc check --linger 0 -- sh -c 'sleep 30 & echo $! >pid'
    kill "$(<pid)"
}

claim_check_says_when_the_executable_has_its_own_malloc() {
    echo 'void *__libc_malloc(unsigned long);
        void *malloc(unsigned long bytes) { return __libc_malloc(bytes); }' >wrapper.c
    compile wrapped wrapper.c
    exits 23 tracegc check -- ./wrapped block
    echo 'void *sbrk(long);
        void *malloc(unsigned long bytes) { return sbrk((bytes + 15) & -16); }
        void free(void *block) {}' >allocator.c
    compile own allocator.c
    exits 24 tracegc check -- ./own block
    shows err 'malloc of its own'
}

claim_a_program_started_through_the_loader_has_its_lines() {
    exits 23 tracegc check -- "$(readelf -l "$subject" | grep -oP 'interpreter: \K[^]]+')" "$subject" block
    shows err 'lose_block .*subject.c:'
}

claim_check_says_when_a_program_is_setuid() {
    ((EUID == 0)) || { echo "only root can give a file away" && exit 77; }
    cp "$subject" theirs
    chown nobody theirs
    chmod u+s theirs
    [[ $(findmnt -nT . -o OPTIONS) != *nosuid* ]] || { echo "mounted nosuid" && exit 77; }
    exits 24 tracegc check -- ./theirs block
    shows err 'is setuid'
}

claim_check_passes_on_signals_and_cleans_up() {
    mkdir temporary
    TMPDIR=$PWD/temporary tracegc check -- "$subject" serve 2 >ready 2>said &
    soon test -s ready
    kill $!
    exits 143 wait $!
    shows said 'killed by signal 15'
    rmdir temporary
}

claim_stacks_survive_dlclose_and_are_demangled() {
    "${CXX:-c++}" -O1 -g -shared -fPIC -fvisibility-inlines-hidden -o plugin.so "$here/programs/plugin.cc"
    exits 23 tracegc check -- "$subject" plugin ./plugin.so
    shows err 'leak of 42 bytes' 'plugin::Shelf<short>::stock\(int\) .*plugin.cc:[0-9]+'
}

claim_the_insides_of_the_standard_library_take_one_line() {
    echo '#include <vector>
        int main() { (new std::vector<int>)->resize(9); }' | "${CXX:-c++}" -g -x c++ - -o program
    exits 23 tracegc check --frames 2 -- ./program
    grep -A2 'frames inside the standard library' err >folded
    shows folded '::resize' ' main '
    lacks err allocator_traits
    exits 23 tracegc check --frames 0 -- ./program
    shows err allocator_traits
}

claim_clang_and_split_dwarf_give_lines_too() {
    CC=clang compile by-clang
    compile split -gsplit-dwarf
    local program
    for program in ./by-clang ./split; do
        exits 23 tracegc check -- $program block
        shows err 'folded_in .*subject.c:[0-9]+ \(inlined\)' 'lose_block .*subject.c:[0-9]+'
    done
}

claim_a_stripped_program_gives_offsets_until_its_debug_file_is_found() {
    compile bare -Wl,--build-id=0x0123456789abcdef
    objcopy --only-keep-debug bare kept
    strip bare
    exits 23 tracegc check -- ./bare block
    shows err 'bare\+0x[0-9a-f]+ \(build id 0123456789abcdef\)'
    install -D kept debug/.build-id/01/23456789abcdef.debug
    exits 23 tracegc check --debug-dir debug -- ./bare block
    shows err 'lose_block .*subject.c:'
    objcopy --add-gnu-debuglink=kept bare
    exits 23 tracegc check -- ./bare block
    shows err 'lose_block .*subject.c:'
}

claim_leak_sanitizers_files_and_calls_work() {
    mkdir bin
    cp "$subject" bin/program
    echo 'leak:^folded_in$' >bin/rules
    LSAN_OPTIONS=suppressions=rules exits 0 tracegc check -- bin/program block
    LSAN_OPTIONS=suppressions=rules:exitcode=9 exits 9 tracegc check -- bin/program block ring
    LSAN_OPTIONS=suppressions=absent exits 1 tracegc check -- bin/program
    exits 23 tracegc check --json report -- "$subject" ask
    [[ $(<out) == '0 1' ]]
    holds report '.lost.bytes == 1001'
    exits 0 tracegc check --suppressions bin/rules -- "$subject" ask
    [[ $(<out) == '0 0' ]]
}

claim_a_baseline_survives_a_rebuild_with_moved_lines() {
    exits 0 tracegc check --write-baseline baseline -- "$subject" block
    { printf '\n\n\n' && cat "$here/programs/subject.c"; } >moved.c
    "${CC:-cc}" -O0 -g -o rebuilt moved.c
    exits 0 tracegc check --baseline baseline -- ./rebuilt block block
    exits 23 tracegc check --baseline baseline --json report -- ./rebuilt block ring
    holds report '.lost.bytes == 120 and .in_baseline.bytes == 1001'
}

claim_a_baseline_survives_frames_that_come_and_go_with_the_flags() {
    compile inlined -g0
    exits 0 tracegc check --write-baseline more -- "$subject" block
    exits 0 tracegc check --write-baseline fewer -- ./inlined block
    [[ $(jq '.leaks[0].fingerprint' more) != "$(jq '.leaks[0].fingerprint' fewer)" ]]
    exits 0 tracegc check --baseline more -- ./inlined block
    exits 0 tracegc check --baseline fewer -- "$subject" block
    exits 23 tracegc check --baseline more -- ./inlined ring
    jq 'del(.leaks[].builds)' more >older
    exits 0 tracegc check --baseline older -- ./inlined block
    shows err 'matched with frames added or missing'
}
