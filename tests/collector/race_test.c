/* The program's moves in the middle of a concurrent cycle, replayed step by step.
 *
 * The roots hold a small block and a large one. The marker blackens the small one first, and the
 * interlude runs while the large one is still grey. */
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

static void **black, **grey, *white, *fresh;

static void set_stage(void (*interlude)(void))
{
    fake.roots[0] = black = fake_allocate(16);
    fake.roots[1] = grey = fake_allocate(LARGEST_SLOT_BYTES);
    grey[0] = white = fake_allocate(16);
    fake.interlude_at = grey;
    fake.interlude = interlude;
}

static size_t play(int marking)
{
    struct cycle_result result = fake_collect(marking, 1);
    ck_assert_pstr_eq(result.failure, NULL);
    ck_assert_int_eq(result.marking, marking);
    ck_assert_ptr_null(fake.interlude_at);
    return result.swept.blocks;
}

static void move_to_black(void)
{
    fake_store(black, white);
    fake_store(grey, NULL);
}

START_TEST(block_moved_behind_the_marker_is_kept)
{
    set_stage(move_to_black);
    ck_assert_uint_eq(play(_i), 0);
    ck_assert(fake_is_block(white));
}
END_TEST

START_TEST(block_moved_behind_the_marker_is_lost_with_the_barrier_off)
{
    set_stage(move_to_black);
    fake.barrier_off = true;
    ck_assert_uint_eq(play(_i), 1);
    ck_assert(!fake_is_block(white));
}
END_TEST

static void move_to_root(void)
{
    fake.roots[2] = white;
    fake_store(grey, NULL);
}

static void move_to_new_small_block(void)
{
    fake_store(black, fresh = fake_allocate(500));
    fake_store(fresh, white);
    fake_store(grey, NULL);
}

static void move_to_new_large_block(void)
{
    fake_store(black, fresh = fake_allocate(8 * MIB));
    fake_store((char *)fresh + 5 * MIB, white);
    fake_store(grey, NULL);
}

static void keep_and_hide(void)
{
    collector_set_kept(&fake.collector, (uintptr_t)white, true);
    fake_store(grey, NULL);
}

/* Tagged and deep inside its target, it would be taken for chance anywhere but in the header. */
static void move_to_new_random_block(void)
{
    uint64_t seed = 1, *words = fresh = fake_allocate(8 * MIB);
    for (size_t i = 0; i < 1024; i++)
        words[i] = fake_random(&seed);
    fake_store(black, fresh);
    fake_store(fresh, (void *)(((uintptr_t)grey[1] + 100) | (uintptr_t)0xbeef << 48));
    fake_store(grey + 1, NULL);
}

START_TEST(pointer_in_the_header_of_a_new_random_block_counts)
{
    set_stage(move_to_new_random_block);
    grey[1] = fake_allocate(200);
    ck_assert_uint_eq(play(MARKING_INCREMENTAL), 0);
}
END_TEST

START_TEST(block_moved_anywhere_else_is_kept)
{
    static void (*const moves[])(void) = {move_to_root, move_to_new_small_block,
                                          move_to_new_large_block, keep_and_hide};
    set_stage(moves[_i / 2]);
    ck_assert_uint_eq(play(MARKING_INCREMENTAL + _i % 2), 0);
}
END_TEST

static void free_white(void)
{
    fake_store(grey, NULL);
    fake_free(white);
}

static void free_white_to_its_span(void)
{
    free_white();
    cache_drain(&fake.heap, fake.cache);
}

static void reuse_slot(struct collector *collector)
{
    (void)collector;
    for (int i = 0; i < 100 && fresh != white; i++)
        fresh = fake_allocate(16);
}

START_TEST(slot_reused_between_marking_and_sweeping_is_kept)
{
    set_stage(_i / 2 ? free_white_to_its_span : free_white);
    fake.collector.before_sweep = reuse_slot;
    ck_assert_uint_eq(play(MARKING_INCREMENTAL + _i % 2), 0);
    ck_assert_ptr_eq(fresh, white);
    ck_assert(fake_is_block(fresh));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("race");
    TCase *tests = tcase_create("race");
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    tcase_add_loop_test(tests, block_moved_behind_the_marker_is_kept, MARKING_INCREMENTAL,
                        MARKING_CLONE + 1);
    tcase_add_loop_test(tests, block_moved_behind_the_marker_is_lost_with_the_barrier_off,
                        MARKING_INCREMENTAL, MARKING_CLONE + 1);
    tcase_add_loop_test(tests, block_moved_anywhere_else_is_kept, 0, 8);
    tcase_add_loop_test(tests, slot_reused_between_marking_and_sweeping_is_kept, 0, 4);
    tcase_add_test(tests, pointer_in_the_header_of_a_new_random_block_counts);
    suite_add_tcase(suite, tests);
    return suite;
}
