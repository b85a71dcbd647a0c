# Claims that the manual's recipes work, as they are printed there, with the real test runners.
# shellcheck disable=SC2154,SC2016 # the runner sets $root and $subject, and gate.bash $conduct

# recipe HEADING LANGUAGE: the fences of that language in one section of docs/ci.md.
recipe() {
    awk -v heading="### $1" -v fence='```'"$2" '/^```/ { inside = chosen && $0 == fence; next }
        inside; !inside && /^#/ { chosen = $0 == heading }' "$root/docs/ci.md"
}

claim_ctest_counts_the_defects() {
    {
        echo 'cmake_minimum_required(VERSION 3.10)'
        echo 'project(suite NONE)'
        recipe CTest cmake
        echo "add_test(clean $subject)"
        echo "add_test(leaky $subject block ring)"
        echo "add_test(twice $conduct free_twice 8)"
    } >CMakeLists.txt
    cmake -B build >/dev/null
    exits 16 bash -c "$(recipe CTest bash)"
    shows out 'clean \.* +Passed' 'leaky \.* +Defects: 2' 'Memory Leak - 2' 'FIM - 1'
    lacks err 'Cannot find'
}

claim_meson_fails_the_test_that_leaks() {
    echo "project('suite')
        test('clean', find_program('$subject'))
        test('leaky', find_program('$subject'), args: 'block')" >meson.build
    meson setup build >/dev/null
    exits 1 bash -c "$(recipe Meson bash)"
    shows out 'clean +OK' 'leaky +FAIL .*exit status 23'
}

claim_cargo_fails_the_program_that_leaks() {
    mkdir .cargo src tests
    recipe Cargo toml >.cargo/config.toml
    printf '[package]\nname = "suite"\nversion = "0.1.0"\n' >Cargo.toml
    echo '#[test] fn clean() { assert_eq!(vec![1].len(), 1); }' >src/lib.rs
    echo '#[test] fn leaky() { std::mem::forget(vec![1u8; 321]); }' >tests/leaky.rs
    CARGO_HOME=$PWD/home exits 23 cargo test --offline
    shows err 'no leaks in suite-' '321 bytes in 1 block lost in leaky-' 'leaky::leaky .*leaky.rs:1'
}

claim_pytest_names_the_test_that_leaks() {
    printf '%s\n' 'import ctypes' 'def test_clean(): assert [1] * 9' \
        'def test_leaky(): ctypes.CDLL(None).malloc(321)' >test_suite.py
    PATH=$build:/usr/bin PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
        exits 23 bash -c "$(recipe pytest bash | sed "s|/usr/local/share/tracegc|$root/packaging|")"
    shows err '321 bytes in 1 block lost' ' 321 +1  test_suite.py::test_leaky$'
    [[ $(xmllint --xpath 'count(//testcase[contains(@name, "test_clean") and not(*)])' leaks.xml) == 1 ]]
}

claim_googletest_names_the_test_that_leaks_and_may_have_death_tests() {
    echo '#include <gtest/gtest.h>
        TEST(Shop, Clean) { delete new int; }
        TEST(Shop, Leaky) { new char[321]; }
        TEST(ShopDeathTest, Dies) { EXPECT_DEATH(abort(), ""); }' >tests.cc
    CPATH=$root/include exits 23 bash -ec "$(recipe GoogleTest bash)"
    shows err '321 bytes in 1 block lost' ' 321 +1  Shop.Leaky$' 'Not counted: .* in test ShopDeathTest.Dies'
    lacks err Incomplete
    exits 0 ./tests
}

claim_check_names_the_test_that_leaks_forked_or_not() {
    echo '#include <stdlib.h>
        #include <check.h>
        START_TEST(clean) { free(malloc(5)); } END_TEST
        START_TEST(leaky) { ck_assert(malloc(321)); } END_TEST
        int main(void) {
            Suite *suite = suite_create("shop");
            TCase *tests = tcase_create("all");
            tcase_add_test(tests, clean);
            tcase_add_test(tests, leaky);
            suite_add_tcase(suite, tests);
            SRunner *runner = srunner_create(suite);
            srunner_run_all(runner, CK_SILENT);
            srunner_free(runner);
        }' >tests.c
    CPATH=$root/include exits 23 bash -ec "$(recipe Check bash)"
    shows err '321 bytes in 1 block lost' ' 321 +1  leaky$'
    CK_FORK=no exits 23 tracegc check -- ./tests
    shows err ' 321 +1  leaky$'
}
