/* Totals, estimates, suppressions and baselines. */
#include <stdlib.h>

#include "report/analysis/baseline_file.h"
#include "tests/report/suites.h"

static struct findings findings;
static struct baseline baseline;
static struct failure failure;

static void reset(void)
{
    findings_free(&findings);
    findings = (struct findings){.want_lost = true};
}

static void conclude(struct sketch *sketch)
{
    add_sketch(sketch, &findings);
    findings_finish(&findings, &baseline);
}

START_TEST(totals_are_exact_and_sampled_rows_are_estimates)
{
    struct sketch *sketch = sketch_start(4096);
    SKETCH_SITE(sketch, 1, 1, "lose", "main");
    snapshot_put_block(&sketch->encoder,
                       &(struct snapshot_block){sketch_address(0),
                                                SNAPSHOT_BLOCK_SITE | SNAPSHOT_BLOCK_WEIGHT, 64,
                                                .site = 1, .weight_bytes = 4096});
    sketch_block(sketch, 1, 64, 0);
    SKETCH_RECORD(sketch, SNAPSHOT_RECLAIMED, NULL, 1, 0, 2, 128, 128, 8192);
    SKETCH_RECORD(sketch, SNAPSHOT_RECLAIMED, NULL, 0, 0, 196, 196 * 64, 0, 0);
    conclude(sketch);
    ck_assert(findings.inexact);
    ck_assert_uint_eq(findings.lost.total.bytes, 200 * 64);
    ck_assert_uint_eq(findings.reclaimed.blocks, 198);
    ck_assert_uint_eq(findings.lost.groups.count, 1);
    const struct group *group = findings.lost.groups.items[0];
    ck_assert(group_is_estimate(group));
    ck_assert_uint_eq(group->seen.blocks, 3);
    ck_assert_uint_eq(group_amount(group).blocks, 192);
    ck_assert_uint_eq(findings.lost.unexplained.blocks, 8);
}

START_TEST(an_incomplete_snapshot_calls_nothing_lost)
{
    struct sketch *sketch = sketch_start(1);
    sketch_block(sketch, 0, 64, 0);
    sketch_record(sketch, SNAPSHOT_INCOMPLETE, NULL, 0, "a thread would not stop");
    conclude(sketch);
    ck_assert_uint_eq(findings.lost.total.blocks, 0);
    ck_assert_uint_eq(findings.incomplete.count, 1);
    ck_assert_str_eq(findings.incomplete.items[0], "shop (pid 42): a thread would not stop");
}

static const struct {
    const char *pattern;
    const char *subject;
    bool matches;
} patterns[] = {
    {"bar", "foobarbaz", true}, {"Bar", "foobarbaz", false}, {"^foo", "foobar", true},
    {"^bar", "foobar", false},  {"bar$", "foobar", true},    {"foo$", "foobar", false},
    {"^foo$", "foo", true},     {"f*r", "foobar", true},     {"r*f", "foobar", false},
    {"^*bar", "foobar", true},  {"foo*$", "foobar", true},   {"a$", "aba", false},
    {"f?o", "foo", false},      {" foo", "foo", false},      {"*", "", false},
};

START_TEST(patterns_match_as_in_leak_sanitizer)
{
    ck_assert_int_eq(suppressions_pattern_matches(patterns[_i].pattern, patterns[_i].subject),
                     patterns[_i].matches);
}

START_TEST(a_rule_hides_its_blocks_and_what_only_they_hold)
{
    ck_assert(
        suppressions_add(&findings.suppressions, "# old\r\n\r\n  leak:^vendor \r\n", &failure));
    struct sketch *sketch = sketch_start(1);
    SKETCH_SITE(sketch, 1, 1, "xmalloc", "ours", "main");
    SKETCH_SITE(sketch, 2, 2, "xmalloc", "vendor_open", "main");
    sketch_block(sketch, 0, 1, 1);
    sketch_block(sketch, 1, 10, 2);
    sketch_edge(sketch, 0);
    sketch_block(sketch, 2, 100, 1);
    conclude(sketch);
    ck_assert_uint_eq(findings.suppressed.bytes, 11);
    ck_assert_uint_eq(findings.suppressions.rules.items[0].matched.bytes, 10);
    ck_assert_uint_eq(findings.lost.total.bytes, 100);
}

START_TEST(a_rule_of_another_kind_is_refused_with_its_line)
{
    ck_assert(!suppressions_add(&findings.suppressions, "leak:a\n\nrace:b\n", &failure));
    ck_assert_str_eq(failure.reason, "line 3: expected leak:PATTERN or {, found \"race:b\"");
}

/* Two leaks in one function, starting at that line. */
static struct sketch *sketch_two_leaks(uint64_t line)
{
    struct sketch *sketch = sketch_start(1);
    for (uint64_t site = 1; site <= 2; site++) {
        SKETCH_SITE(sketch, site, line + site, "load", "main");
        sketch_block(sketch, site, 10 * site, site);
    }
    return sketch;
}

static void accept_as_baseline(struct sketch *sketch)
{
    conclude(sketch);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct baseline found = baseline_of(&findings.lost, NULL);
    baseline_file_write(&found, stream);
    baseline_free(&found);
    fclose(stream);
    ck_assert(baseline_file_parse(&baseline, text, &failure));
    free(text);
    reset();
}

START_TEST(a_baseline_survives_moved_lines_more_blocks_and_deeper_recursion)
{
    accept_as_baseline(sketch_two_leaks(10));
    struct sketch *sketch = sketch_two_leaks(500);
    sketch_block(sketch, 3, 999, 1);
    SKETCH_SITE(sketch, 3, 502, "load", "load", "load", "main");
    sketch_block(sketch, 4, 20, 3);
    conclude(sketch);
    ck_assert_uint_eq(findings.lost.total.blocks, 0);
    ck_assert_uint_eq(findings.known.blocks, 4);
}

START_TEST(a_new_leak_is_found_even_in_a_function_that_the_baseline_lists)
{
    accept_as_baseline(sketch_two_leaks(10));
    struct sketch *sketch = sketch_two_leaks(20);
    SKETCH_SITE(sketch, 3, 5, _i ? "load" : "save", "main");
    sketch_block(sketch, 3, 77, 3);
    conclude(sketch);
    ck_assert_uint_eq(findings.lost.total.bytes, 77);
    ck_assert_uint_eq(findings.known.bytes, 30);
}

START_TEST(an_older_baseline_with_the_hashes_of_rust_still_matches)
{
    ck_assert(baseline_file_parse(
        &baseline,
        "{\"format\": \"tracegc-baseline\", \"version\": 1, \"leaks\": [{"
        "\"fingerprint\": \"0123456789abcdef\", \"block_bytes\": 1, \"functions\": ["
        "\"_$LT$a..B$u20$as$u20$c..D$GT$::drop::h5f3a9c01d27e48b6\", \"main\"]}]}",
        &failure));
    struct sketch *sketch = sketch_start(1);
    SKETCH_SITE(sketch, 1, 1, "<a::B as c::D>::drop", "main");
    sketch_block(sketch, 0, 64, 1);
    conclude(sketch);
    ck_assert_uint_eq(findings.known.bytes, 64);
}

static void forget_baseline(void)
{
    baseline_free(&baseline);
}

TCase *leak_tests(void)
{
    TCase *tests = tcase_create("leaks");
    tcase_add_checked_fixture(tests, reset, forget_baseline);
    tcase_add_test(tests, totals_are_exact_and_sampled_rows_are_estimates);
    tcase_add_test(tests, an_incomplete_snapshot_calls_nothing_lost);
    tcase_add_loop_test(tests, patterns_match_as_in_leak_sanitizer, 0,
                        sizeof patterns / sizeof *patterns);
    tcase_add_test(tests, a_rule_hides_its_blocks_and_what_only_they_hold);
    tcase_add_test(tests, a_rule_of_another_kind_is_refused_with_its_line);
    tcase_add_test(tests, a_baseline_survives_moved_lines_more_blocks_and_deeper_recursion);
    tcase_add_loop_test(tests, a_new_leak_is_found_even_in_a_function_that_the_baseline_lists, 0,
                        2);
    tcase_add_test(tests, an_older_baseline_with_the_hashes_of_rust_still_matches);
    return tests;
}
