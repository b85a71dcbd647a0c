# Claims about baselines and suppressions, and the names that they rest on.
# shellcheck disable=SC2154,SC2016 # the runner sets $here and $subject, and gate.bash $conduct

claim_a_baseline_does_not_excuse_a_leak_that_only_resembles_its_own() {
    exits 0 tracegc check --write-baseline short -- "$conduct" lose 64
    exits 0 tracegc check --write-baseline long -- "$conduct" lose_through_helper 64
    gate 23 --baseline short -- "$conduct" lose_through_helper 64
    holds report '.lost.bytes == 64 and .stale_baseline[0].functions == ["make", "lose", "main"]'
    shows err '1 leak in the baseline did not occur' 'make < lose < main'
    gate 23 --baseline long -- "$conduct" lose 64
    gate 0 --baseline short --baseline long -- "$conduct" lose 64 lose_through_helper 64
    holds report '.stale_baseline == []'
}

claim_tests_in_parallel_merge_their_baselines() {
    local round
    for round in 1 2 3 4; do
        tracegc check --merge-baseline all -- "$conduct" lose $round 2>/dev/null &
        tracegc check --merge-baseline all -- "$conduct" lose_through_helper 9 2>/dev/null &
        tracegc check --merge-baseline all -- "$subject" block 2>/dev/null &
    done
    wait
    holds all '[.leaks[] | [.programs[], .block_bytes]] | sort == [["conduct", 1], ["conduct", 9], ["subject", 1001]]'
    gate 0 --baseline all -- "$subject" block
    holds report '.stale_baseline == []'
    gate 0 --baseline all -- "$subject"
    holds report '.stale_baseline | length == 1'
    echo damaged >all
    exits 1 tracegc check --merge-baseline all -- touch ran
    [[ $(<all) == damaged && ! -e ran ]]
}

claim_written_suppressions_hide_those_leaks_and_no_others() {
    exits 23 tracegc check --write-suppressions rules -- "$conduct" lose 5
    gate 23 --suppressions rules -- "$conduct" lose 5 lose_through_helper 60
    holds report '.suppressed.bytes == 5 and .lost.bytes == 60'
    exits 23 tracegc check --write-suppressions rules -- "$build/tests/report/shapes"
    gate 0 --suppressions rules -- "$build/tests/report/shapes"
    echo 'leak:^_Z10lose_index' >mangled
    gate 0 --suppressions mangled -- "$build/tests/report/shapes"
}

claim_valgrind_and_tracegc_read_each_others_suppressions() {
    local valgrind=(valgrind -q --leak-check=full --error-exitcode=23)
    "${valgrind[@]}" --gen-suppressions=all "$subject" block 2>&1 | grep -v '^==' >theirs || true
    gate 23 --suppressions theirs --suppressions /usr/lib/valgrind/debian.supp \
        --suppressions /usr/lib/valgrind/python3.supp -- "$subject" block ring
    holds report '.suppressed.bytes == 1001 and .lost.bytes == 120'
    exits 23 tracegc check --write-suppressions ours -- "$subject" block ring
    exits 0 "${valgrind[@]}" --suppressions=ours "$subject" block ring
}

claim_rust_names_are_readable_and_outlast_a_rebuild() {
    echo 'struct Pool<T>(T);
        impl<T> Drop for Pool<T> { fn drop(&mut self) { std::mem::forget(vec![7u8; 321]); } }
        fn main() { Pool(1); }' >pool.rs
    rustc -g -C metadata=first pool.rs -o first
    rustc -g -C metadata=second pool.rs -o second
    exits 0 tracegc check --write-baseline baseline --write-suppressions rules -- ./first
    shows err ' <pool::Pool<T> as core::ops::drop::Drop>::drop .*pool.rs:2' 'inside the standard library'
    lacks baseline '::h[0-9a-f]{16}'
    gate 0 --baseline baseline -- ./second
    holds report '.in_baseline.bytes == 321 and .rebuilt_baseline == []'
    gate 0 --suppressions rules -- ./second
}

claim_debug_files_compressed_with_zstd_give_lines() {
    objcopy --compress-debug-sections=zstd "$subject" whole
    objcopy --only-keep-debug --compress-debug-sections=zstd "$subject" kept
    objcopy --strip-all --add-gnu-debuglink=kept "$subject" split
    local program
    for program in ./whole ./split; do
        exits 23 tracegc check -- $program block
        shows err 'folded_in .*subject.c:[0-9]+ \(inlined\)'
    done
}
