/* Valgrind's rules. */
#include <stdlib.h>

#include "tests/report/suites.h"

static struct findings findings;
static struct failure failure;

/* A block of 10 bytes from `open_table`, which holds one of 1 byte from `add_row`. */
static uint64_t bytes_suppressed_by(const char *rules)
{
    findings = (struct findings){.want_lost = true};
    ck_assert_msg(suppressions_add(&findings.suppressions, rules, &failure), "%s", failure.reason);
    struct sketch *sketch = sketch_start(1);
    SKETCH_SITE(sketch, 1, 10, "xmalloc", "open_table", "load[2]", "main");
    SKETCH_SITE(sketch, 2, 20, "xmalloc", "add_row", "main");
    sketch_block(sketch, 0, 10, 1);
    sketch_edge(sketch, 1);
    sketch_block(sketch, 1, 1, 2);
    add_sketch(sketch, &findings);
    uint64_t bytes = findings.suppressed.bytes;
    findings_free(&findings);
    return bytes;
}

static const struct {
    const char *lines;
    uint64_t bytes;
} blocks[] = {
    {"fun:malloc\nfun:xmalloc\nfun:open_table", 11},
    {"fun:malloc\nfun:open_table", 0},
    {"fun:xmalloc\nfun:open_table", 0},
    {"fun:malloc\nfun:realloc\nfun:xmalloc\nfun:add_row", 1},
    {"fun:*alloc\n...\nfun:open_t?ble\n...\nfun:main", 11},
    {"...\nfun:load[2]", 11},
    {"...\nfun:open_table.constprop.0", 11},
    {"...\nfun:open", 0},
    {"...\nfun:main\nfun:more", 0},
    {"fun:*\nfun:*\nfun:add_row", 1},
    {"fun:*\nfun:add_row", 0},
    {"obj:*/vgpreload_memcheck*\nobj:*/shop\nfun:add_row", 1},
    {"fun:calloc\nsrc:shop.c:20", 1},
    {"fun:calloc\nsrc:shop.c:21", 0},
    {"match-leak-kinds: reachable,possible\n...\nfun:main", 0},
    {"match-leak-kinds:indirect\n...\nfun:main", 1},
    {"match-leak-kinds: definite\n...\nfun:open_table", 11},
};

START_TEST(a_block_matches_the_innermost_frames_in_order)
{
    char *rules = memory_format("{\nname\nMemcheck:Leak\n%s\n}\n", blocks[_i].lines);
    ck_assert_uint_eq(bytes_suppressed_by(rules), blocks[_i].bytes);
    free(rules);
}

START_TEST(other_errors_are_passed_over_and_the_forms_may_be_mixed)
{
    ck_assert_uint_eq(
        bytes_suppressed_by("{\r\n a\r\n Memcheck:Param\r\n write(buf)\r\n ...\r\n}\r\n"
                            "{\n b\n drd:Leak\n ...\n}\n# c\nleak:add_row"),
        1);
}

static const char *const mistakes[][2] = {
    {"\n{\na\nMemcheck:Leak\nfun:a\n", "line 2: this block is never closed"},
    {"{\na\nMemcheck:Leak\nfun:a\n{\n}", "line 1: this block is never closed"},
    {"{\na\nMemcheck:Leak\n}", "line 1: this block has no frame"},
    {"{\nMemcheck:Leak\n}", "line 1: a block needs a name, and then such as Memcheck:Leak"},
    {"{\na\nMemcheck:Leak\nmain\n}", "line 4: expected fun:, obj:, src: or ..., found \"main\""},
};

START_TEST(a_mistake_is_named_with_its_line)
{
    struct suppressions suppressions = {0};
    ck_assert(!suppressions_add(&suppressions, mistakes[_i][0], &failure));
    ck_assert_str_eq(failure.reason, mistakes[_i][1]);
    suppressions_free(&suppressions);
}

TCase *suppression_tests(void)
{
    TCase *tests = tcase_create("suppressions");
    tcase_add_loop_test(tests, a_block_matches_the_innermost_frames_in_order, 0,
                        sizeof blocks / sizeof *blocks);
    tcase_add_test(tests, other_errors_are_passed_over_and_the_forms_may_be_mixed);
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0,
                        sizeof mistakes / sizeof *mistakes);
    return tests;
}
