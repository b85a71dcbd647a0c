/* Pointer-free and traced blocks, finalizers and weak links, under each method of marking. */
#include "collector/finalizers.h"
#include "collector/weak_links.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

static void **typed(unsigned type, size_t bytes)
{
    return block_allocate(&fake.heap, fake.cache,
                          (struct request){bytes, .zeroed = true, .type = (uint8_t)type});
}

static size_t reclaimed_by(int marking)
{
    fake.collector.verify = true;
    struct cycle_result result = fake_collect(marking, 2);
    ck_assert_pstr_eq(result.failure, NULL);
    bool gives_way = marking == MARKING_CLONE && result.marking == MARKING_STOP;
    ck_assert(gives_way || (int)result.marking == marking);
    return result.swept.blocks;
}

static const size_t sizes[] = {16, 5000, 100 * KIB, MIB};

START_TEST(pointer_free_block_keeps_nothing)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        void **block = fake.roots[i] = typed(TYPE_POINTER_FREE, sizes[i]);
        block[1] = fake_allocate(16);
    }
    ck_assert_uint_eq(reclaimed_by(_i), COUNT_OF(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ck_assert(fake_is_block(fake.roots[i]));
}
END_TEST

START_TEST(freed_slot_keeps_its_type)
{
    void *block = typed(TYPE_POINTER_FREE, 16);
    fake_free(block);
    for (int i = 0; i < 100; i++)
        ck_assert_ptr_ne(fake_allocate(16), block);
    ck_assert_uint_eq(reclaimed_by(_i), 100);
}
END_TEST

START_TEST(manual_block_is_neither_scanned_nor_reclaimed)
{
    fake.heap.types.malloc_is_manual = true;
    void **reached = fake.roots[0] = fake_allocate(16), *lost = fake_allocate(MIB);
    reached[0] = typed(TYPE_SCANNED, 16);
    ck_assert_uint_eq(reclaimed_by(_i), 1);
    ck_assert(fake_is_block(reached) && fake_is_block(lost));
}
END_TEST

static void *inverted(const void *pointer)
{
    return (void *)~(uintptr_t)pointer;
}

static void trace_first_inverted(void *block, size_t bytes, struct tracegc_marker *marker)
{
    (void)bytes;
    marker_visit(marker, (uintptr_t)inverted(*(void **)block));
}

START_TEST(traced_block_keeps_what_its_function_names)
{
    enum { CHAIN = 200 };
    for (int concurrent = 0; concurrent < 2; concurrent++) {
        unsigned type = type_define(&fake.heap, trace_first_inverted, concurrent);
        for (size_t i = 0; i < CHAIN; i++) {
            void **block = typed(type, i < COUNT_OF(sizes) ? sizes[i] : 16);
            block[0] = inverted(fake.roots[0]);
            block[1] = fake_allocate(16);
            fake.roots[0] = block;
        }
    }
    ck_assert_uint_eq(reclaimed_by(_i), 2 * CHAIN);
    for (void **block = fake.roots[0]; block; block = inverted(block[0]))
        ck_assert(fake_is_block(block));
}
END_TEST

static void **black, **grey, *white, *outside, **weak;

/* The interlude runs while the large block is still grey. */
static void set_stage(void (*interlude)(void))
{
    fake.roots[1] = grey = fake_allocate(LARGEST_SLOT_BYTES);
    white = fake_allocate(16);
    fake.interlude_at = grey;
    fake.interlude = interlude;
}

static void trace_outside(void *block, size_t bytes, struct tracegc_marker *marker)
{
    trace_first_inverted(block, bytes, marker);
    marker_visit(marker, (uintptr_t)outside);
}

static void move_into_traced(void)
{
    fake_store(black, inverted(white));
    fake_store(grey, NULL);
}

static void move_outside(void)
{
    outside = white;
    fake_store(grey, NULL);
}

START_TEST(block_moved_to_where_a_function_looks_is_kept)
{
    bool concurrent = _i / 2;
    trace_fn *trace = concurrent ? trace_first_inverted : trace_outside;
    fake.roots[0] = black = typed(type_define(&fake.heap, trace, concurrent), 16);
    set_stage(concurrent ? move_into_traced : move_outside);
    grey[0] = white;
    ck_assert_uint_eq(reclaimed_by(MARKING_INCREMENTAL + _i % 2), 0);
    ck_assert_ptr_null(fake.interlude_at);
}
END_TEST

static void **link_to(void *target, enum link_length length, size_t root)
{
    void **word = fake.roots[root] = typed(TYPE_POINTER_FREE, 16);
    ck_assert_int_eq(weak_link_add(&fake.collector, word, length, (uintptr_t)target), LINK_DONE);
    *word = target;
    return word;
}

static void read_link(void)
{
    fake_store(black, *weak);
}

START_TEST(link_read_during_marking_keeps_its_target)
{
    fake.roots[0] = black = fake_allocate(16);
    set_stage(read_link);
    weak = link_to(white, LINK_SHORT, 2);
    ck_assert_uint_eq(reclaimed_by(MARKING_INCREMENTAL), 0);
    ck_assert(*black == white && *weak == white);
}
END_TEST

START_TEST(link_is_cleared_with_its_target_and_goes_with_its_holder)
{
    void **dying = link_to(fake_allocate(16), LINK_SHORT, 0);
    void **lasting = link_to(fake.roots[1] = fake_allocate(16), LINK_SHORT, 2);
    link_to(fake.roots[1], LINK_SHORT, 3);
    fake.roots[3] = NULL;
    ck_assert_uint_eq(reclaimed_by(_i), 2);
    ck_assert(!*dying && *lasting == fake.roots[1]);
    ck_assert_uint_eq(fake.collector.links.count, 1);
}
END_TEST

static char ran[8];

static void note(void *block, void *letter)
{
    ck_assert(fake_is_block(block));
    ran[strlen(ran)] = (char)(uintptr_t)letter;
}

static void **finalized(uintptr_t data, enum finalizer_order order, void *next)
{
    void **block = fake_allocate(16);
    struct slot slot;
    ck_assert(heap_resolve(&fake.heap, (uintptr_t)block, &slot));
    ck_assert(
        finalizer_swap(&fake.collector, &slot, &(struct finalizer){note, (void *)data, order}));
    *block = next;
    return block;
}

static const char *finalized_by(int marking)
{
    memset(ran, 0, sizeof ran);
    reclaimed_by(marking);
    finalizers_run(&fake.collector);
    return ran;
}

START_TEST(ordered_finalizers_run_from_the_head)
{
    finalized('a', FINALIZE_ORDERED, finalized('b', FINALIZE_ORDERED, fake_allocate(16)));
    ck_assert_str_eq(finalized_by(_i), "a");
    ck_assert_str_eq(finalized_by(_i), "b");
    ck_assert_uint_eq(reclaimed_by(_i), 2);
}
END_TEST

START_TEST(only_some_orders_survive_a_cycle_of_blocks)
{
    void **stuck = finalized('s', FINALIZE_ORDERED, NULL);
    void **own = finalized('o', FINALIZE_IGNORING_SELF, NULL);
    void **ring = finalized('r', FINALIZE_UNORDERED, NULL);
    *stuck = stuck;
    *own = own;
    *ring = finalized('r', FINALIZE_UNORDERED, ring);
    ring[1] = finalized('l', FINALIZE_LAST, NULL);
    ck_assert_uint_eq(strlen(finalized_by(_i)), 3);
    ck_assert_uint_eq(strspn(ran, "or"), 3);
    ck_assert_str_eq(finalized_by(_i), "l");
    ck_assert_str_eq(finalized_by(_i), "");
    ck_assert(fake_is_block(stuck));
}
END_TEST

START_TEST(block_and_data_last_until_the_finalizer_has_run)
{
    finalized((uintptr_t)fake_allocate(16), FINALIZE_UNORDERED, fake_allocate(16));
    ck_assert_uint_eq(reclaimed_by(_i) + reclaimed_by(_i), 0);
    ck_assert_uint_eq(finalizers_run(&fake.collector), 1);
    ck_assert_uint_eq(reclaimed_by(_i), 3);
}
END_TEST

START_TEST(only_a_long_link_outlasts_the_finalizer)
{
    void *block = finalized('a', FINALIZE_ORDERED, NULL);
    void **brief = link_to(block, LINK_SHORT, 0), **lasting = link_to(block, LINK_LONG, 1);
    ck_assert_str_eq(finalized_by(_i), "a");
    ck_assert(!*brief && *lasting == block);
    ck_assert_uint_eq(reclaimed_by(_i), 1);
    ck_assert_ptr_null(*lasting);
}
END_TEST

static void *pair[2];

static void give_finalizer(void *block, finalizer_fn *run)
{
    struct slot slot;
    ck_assert(heap_resolve(&fake.heap, (uintptr_t)block, &slot));
    ck_assert(
        finalizer_swap(&fake.collector, &slot, &(struct finalizer){run, NULL, FINALIZE_UNORDERED}));
}

static void replace_the_other(void *block, void *unused)
{
    (void)unused;
    struct slot other;
    ck_assert(heap_resolve(&fake.heap, (uintptr_t)pair[block == pair[0]], &other));
    collector_forget(&fake.collector, &other);
    fake_free((void *)other.start);
    ck_assert_ptr_eq(fake_allocate(16), (void *)other.start);
    give_finalizer((void *)other.start, replace_the_other);
}

START_TEST(finalizer_that_is_due_goes_with_its_block)
{
    for (size_t i = 0; i < COUNT_OF(pair); i++)
        give_finalizer(pair[i] = fake_allocate(16), replace_the_other);
    ck_assert_uint_eq(reclaimed_by(MARKING_STOP), 0);
    ck_assert_uint_eq(finalizers_run(&fake.collector), 1);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const for_each_method[] = {
        pointer_free_block_keeps_nothing,
        freed_slot_keeps_its_type,
        manual_block_is_neither_scanned_nor_reclaimed,
        traced_block_keeps_what_its_function_names,
        link_is_cleared_with_its_target_and_goes_with_its_holder,
        ordered_finalizers_run_from_the_head,
        only_some_orders_survive_a_cycle_of_blocks,
        block_and_data_last_until_the_finalizer_has_run,
        only_a_long_link_outlasts_the_finalizer,
    };
    Suite *suite = suite_create("types");
    TCase *tests = tcase_create("types");
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    for (size_t i = 0; i < COUNT_OF(for_each_method); i++)
        tcase_add_loop_test(tests, for_each_method[i], MARKING_STOP, MARKING_CLONE + 1);
    tcase_add_loop_test(tests, block_moved_to_where_a_function_looks_is_kept, 0, 4);
    tcase_add_test(tests, link_read_during_marking_keeps_its_target);
    tcase_add_test(tests, finalizer_that_is_due_goes_with_its_block);
    suite_add_tcase(suite, tests);
    return suite;
}
