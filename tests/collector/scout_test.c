/* When a scout stands for the cycle, and that it never reclaims. */
#include "collector/scout.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

enum { BLOCK_BYTES = 1000, SLOT_BYTES = 1024, TOLERATED_BLOCKS = 4 };

static struct cycle_result scout(void)
{
    struct cycle_result result = scout_run(&fake.collector, 1, TOLERATED_BLOCKS * SLOT_BYTES);
    ck_assert(!heap_layout_is_held(&fake.heap));
    fake_verify_heap();
    return result;
}

static const size_t lost_counts[] = {0, TOLERATED_BLOCKS, TOLERATED_BLOCKS + 1, 1000};

START_TEST(scout_stands_for_the_cycle_only_with_little_garbage)
{
    fake.roots[0] = fake_allocate(BLOCK_BYTES);
    for (size_t i = 0; i < lost_counts[_i]; i++)
        fake_allocate(BLOCK_BYTES);
    ck_assert(scout().scouted == (lost_counts[_i] <= TOLERATED_BLOCKS));
    ck_assert_uint_eq(fake_collect(MARKING_STOP, 1).swept.blocks, lost_counts[_i]);
}
END_TEST

static void **holder;

/* The roots have been read by the time that the holder is. */
static void move_behind_the_marker(void)
{
    fake.roots[1] = *holder;
    *holder = NULL;
}

START_TEST(blocks_that_were_moved_behind_the_marker_are_no_garbage)
{
    fake.roots[0] = holder = fake_allocate(MIB);
    void *moved = *holder = fake_allocate(2 * TOLERATED_BLOCKS * SLOT_BYTES);
    fake.interlude_at = holder;
    fake.interlude = move_behind_the_marker;
    ck_assert(scout().scouted);
    ck_assert_ptr_eq(fake.roots[1], moved);
    ck_assert(fake_is_block(moved));
}
END_TEST

START_TEST(scout_gives_way_where_it_cannot_read_and_reports_a_failed_stop)
{
    fake.no_tracking = true;
    ck_assert(!scout().scouted);
    fake.no_tracking = false;
    fake.refusal = "a thread is deaf";
    ck_assert_pstr_eq(scout().failure, fake.refusal);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scout");
    TCase *tests = tcase_create("scout");
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    tcase_add_loop_test(tests, scout_stands_for_the_cycle_only_with_little_garbage, 0,
                        COUNT_OF(lost_counts));
    tcase_add_test(tests, blocks_that_were_moved_behind_the_marker_are_no_garbage);
    tcase_add_test(tests, scout_gives_way_where_it_cannot_read_and_reports_a_failed_stop);
    suite_add_tcase(suite, tests);
    return suite;
}
