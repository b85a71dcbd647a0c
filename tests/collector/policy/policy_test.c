/* When and how to collect, as tables of numbers. */
#include "collector/policy/method.h"
#include "collector/policy/pace.h"
#include "tests/unit/suite.h"

static const struct {
    size_t scanned_mib, reclaimed_mib;
    struct headroom headroom;
    size_t growth_bytes;
    bool fruitful;
} paces[] = {
    {0, 0, {SIZE_MAX, false}, 8 * MIB, false},
    {100, 1, {SIZE_MAX, false}, 70 * MIB, true},
    {10, 0, {SIZE_MAX, false}, 30 * MIB, false},
    {50, 0, {SIZE_MAX, false}, 96 * MIB, false},
    {500, 0, {SIZE_MAX, false}, 500 * MIB, false},
    {100, 50, {30 * MIB, false}, 20 * MIB, true},
    {320, 50, {0, false}, 40 * MIB, true},
    {320, 50, {0, true}, 10 * MIB, true},
    {1, 0, {0, true}, MIB, false},
};

START_TEST(heap_may_grow_by_what_the_last_cycle_was_worth)
{
    size_t used_bytes = 7 * MIB;
    struct pace pace =
        pace_after_cycle((struct pace){0},
                         (struct cycle_outcome){used_bytes, paces[_i].scanned_mib * MIB,
                                                paces[_i].reclaimed_mib * MIB, paces[_i].headroom});
    ck_assert_uint_eq(pace.growth_bytes, paces[_i].growth_bytes);
    ck_assert_uint_eq(pace.trigger_bytes, used_bytes + paces[_i].growth_bytes);
    ck_assert_uint_gt(pace.ceiling_bytes, pace.trigger_bytes);
    ck_assert(pace.fruitful == paces[_i].fruitful);
}
END_TEST

static const struct {
    struct memory_figures figures;
    struct headroom headroom;
} headrooms[] = {
    {{100, 150, 0, 0, 0}, {SIZE_MAX, false}},    {{100, 150, 400, 0, 0}, {300, false}},
    {{500, 550, 400, 0, 0}, {0, false}},         {{100, 150, 0, 3200, 1000}, {2150, true}},
    {{100, 150, 400, 3200, 1000}, {300, false}}, {{100, 100, 0, 3200, 3300}, {0, false}},
};

START_TEST(headroom_is_that_of_the_nearer_limit)
{
    struct headroom headroom = pace_headroom(headrooms[_i].figures);
    ck_assert_uint_eq(headroom.bytes, headrooms[_i].headroom.bytes);
    ck_assert(headroom.kills == headrooms[_i].headroom.kills);
}
END_TEST

static const struct {
    size_t beyond_mib, request_bytes;
    bool braking, marks;
    uint64_t sleeps;
} helps[] = {
    {1, 16, false, false, 0}, {2, 16, false, true, 0},        {16, 16, false, true, 1},
    {0, 16, true, true, 1},   {32, 64 * KIB, false, true, 4}, {32, GIB, false, true, 256},
};

START_TEST(thread_helps_more_the_further_the_heap_outruns_the_cycle)
{
    struct pace pace = {.trigger_bytes = 100 * MIB, .growth_bytes = 64 * MIB};
    struct help help = pace_help(pace, (100 + helps[_i].beyond_mib) * MIB, helps[_i].request_bytes,
                                 helps[_i].braking);
    ck_assert(help.marks == helps[_i].marks);
    ck_assert_uint_eq(help.sleep_ns, helps[_i].sleeps * PACE_SLEEP_NS);
}
END_TEST

START_TEST(allocation_waits_near_a_limit_or_for_a_huge_block_in_a_leak)
{
    struct pace pace = {
        .trigger_bytes = 600 * MIB, .growth_bytes = 100 * MIB, .ceiling_bytes = GIB};
    ck_assert(pace_must_wait(pace, 600 * MIB, 25 * MIB) &&
              !pace_must_wait(pace, 600 * MIB, 24 * MIB));
    ck_assert(!pace_must_wait(pace, 500 * MIB, 50 * MIB) && pace_must_wait(pace, GIB - 16, 16));
    pace.fruitful = true;
    ck_assert(pace_must_wait(pace, 500 * MIB, 50 * MIB) &&
              !pace_must_wait(pace, 500 * MIB, 49 * MIB));
}
END_TEST

START_TEST(scout_is_sent_only_where_no_garbage_is_expected_and_no_limit_is_near)
{
    struct pace pace = {.trigger_bytes = 128 * MIB, .growth_bytes = 64 * MIB, .ceiling_bytes = GIB};
    ck_assert_uint_eq(pace_tolerated_bytes(pace), MIB);
    pace.reserve_bytes = MIB;
    ck_assert_uint_eq(pace_tolerated_bytes(pace), 0);
    pace = (struct pace){128 * MIB, 64 * MIB, .ceiling_bytes = 256 * MIB};
    ck_assert_uint_eq(pace_tolerated_bytes(pace), 0);
}
END_TEST

START_TEST(trigger_follows_only_a_heap_that_has_shrunk_much)
{
    struct pace pace = {.trigger_bytes = 1000 * MIB, .growth_bytes = 500 * MIB};
    ck_assert_uint_eq(pace_after_shrinking(pace, 300 * MIB).trigger_bytes, 1000 * MIB);
    ck_assert_uint_eq(pace_after_shrinking(pace, 10 * MIB).trigger_bytes, 40 * MIB);
}
END_TEST

static const struct {
    struct situation situation;
    enum marking marking;
} methods[] = {
    {{.used_bytes = 31 * MIB}, MARKING_STOP},
    {{.used_bytes = 31 * MIB, .wished = MARKING_CLONE}, MARKING_CLONE},
    {{.used_bytes = GIB}, MARKING_INCREMENTAL},
    {{.used_bytes = GIB, .fruitful = true, .scanned_bytes = MIB}, MARKING_STOP},
    {{.used_bytes = GIB, .single_threaded = true}, MARKING_INCREMENTAL},
    {{.used_bytes = GIB, .single_threaded = true, .cause = CAUSE_REQUEST}, MARKING_STOP},
    {{.used_bytes = GIB, .single_threaded = true, .skipped = true}, MARKING_STOP},
    {{.used_bytes = GIB, .incremental_stop_ns = 11 * MS_NS}, MARKING_CLONE},
    {{.used_bytes = GIB, .incremental_stop_ns = 11 * MS_NS, .footprint_bytes = GIB},
     MARKING_INCREMENTAL},
};

START_TEST(method_suits_the_situation)
{
    ck_assert_int_eq(method_choose(methods[_i].situation), methods[_i].marking);
}
END_TEST

START_TEST(clone_is_taken_only_where_a_copy_of_the_heap_fits)
{
    struct situation situation = {.footprint_bytes = 100 * MIB, .used_bytes = 100 * MIB};
    ck_assert(method_clone_fits(situation, 126 * MIB));
    ck_assert(!method_clone_fits(situation, 125 * MIB));
    situation.wished_limit_bytes = 199 * MIB;
    ck_assert(!method_clone_fits(situation, GIB));
    ck_assert_int_eq(method_plan(situation, MARKING_CLONE, false, 4).marking, MARKING_STOP);
    struct cycle_plan plan = method_plan(situation, MARKING_INCREMENTAL, true, 4);
    ck_assert(plan.stop_threads == 4 && plan.concurrent_threads == 2);
    ck_assert_int_eq(method_after(plan), MARKING_CLONE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *tests = tcase_create("policy");
    tcase_add_loop_test(tests, heap_may_grow_by_what_the_last_cycle_was_worth, 0, COUNT_OF(paces));
    tcase_add_loop_test(tests, headroom_is_that_of_the_nearer_limit, 0, COUNT_OF(headrooms));
    tcase_add_loop_test(tests, thread_helps_more_the_further_the_heap_outruns_the_cycle, 0,
                        COUNT_OF(helps));
    tcase_add_loop_test(tests, method_suits_the_situation, 0, COUNT_OF(methods));
    tcase_add_test(tests, allocation_waits_near_a_limit_or_for_a_huge_block_in_a_leak);
    tcase_add_test(tests, scout_is_sent_only_where_no_garbage_is_expected_and_no_limit_is_near);
    tcase_add_test(tests, trigger_follows_only_a_heap_that_has_shrunk_much);
    tcase_add_test(tests, clone_is_taken_only_where_a_copy_of_the_heap_fits);
    suite_add_tcase(suite, tests);
    return suite;
}
