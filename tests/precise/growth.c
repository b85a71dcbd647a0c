#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "collector/precise/heap.h"
#include "collector/precise/os.h"
#include "tests/precise/nodes.h"

static size_t room_for_objects(void)
{
    return heap_stats().used_bytes + heap_stats().free_bytes;
}

static size_t resident_bytes(void)
{
    size_t page_bytes = precise_os_page_ceil(1), count = 0;
    const struct region *region = precise_thread_of(heap)->heap->blocks.oldest;
    for (; region; region = region->newer) {
        size_t pages = region->count * BLOCK_BYTES / page_bytes;
        unsigned char *resident = malloc(pages);
        EXPECT(resident && !mincore(region->start, pages * page_bytes, resident));
        for (size_t page = 0; page < pages; page++)
            count += resident[page] & 1;
        free(resident);
    }
    return count * page_bytes;
}

START_TEST(the_heap_grows_to_the_ratio_of_its_live_data)
{
    const double ratios[] = {1.25, 2, 5};
    heap_open_with(0, (struct tracegc_heap_options){.ratio = ratios[_i]});
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    node_fill(&list, 4 * MIB);
    heap_churn(40 * MIB);
    ck_assert_double_eq_tol((double)room_for_objects() / (4 * MIB), ratios[_i], 0.01);
}
END_TEST

START_TEST(the_heap_shrinks_and_gives_its_pages_back)
{
    heap_open(_i);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    node_fill(&list, 16 * MIB);
    ck_assert_uint_ge(resident_bytes(), 16 * MIB);
    list = NULL;
    heap_collect();
    ck_assert_uint_le(room_for_objects(), MIB);
    ck_assert_uint_le(heap_stats().held_bytes, 3 * MIB);
    ck_assert_uint_le(resident_bytes(), 3 * MIB);
}
END_TEST

static void expect_recovery(struct node **list, uint32_t length)
{
    ck_assert_int_eq(errno, ENOMEM);
    heap_collect();
    node_expect_list(*list, length);
    *list = NULL;
    ck_assert_uint_eq(node_fill(list, length * node_bytes(1)), length);
}

START_TEST(running_into_the_limit_leaves_the_heap_whole)
{
    heap_open_with(_i, (struct tracegc_heap_options){.limit_bytes = 5 * MIB});
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    uint32_t length = node_fill(&list, SIZE_MAX);
    ck_assert_uint_eq(length * node_bytes(1),
                      (5 * MIB - (_i & GENERATIONS ? NURSERY_BYTES : 0)) / 2);
    expect_recovery(&list, length);
    ck_assert_uint_le(heap_stats().held_bytes, 5 * MIB);
}
END_TEST

START_TEST(a_heap_that_the_system_refuses_can_still_collect)
{
    heap_open(_i);
    faults_limit_mappings(3 * MIB);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    uint32_t length = node_fill(&list, SIZE_MAX);
    ck_assert_uint_gt(length * node_bytes(1), 2 * MIB);
    faults_limit_mappings(0);
    expect_recovery(&list, length);
}
END_TEST

START_TEST(an_impossible_size_is_refused_and_changes_nothing)
{
    const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 7, SIZE_MAX / 2, (size_t)1 << 45};
    heap_open(_i);
    faults_limit_mappings((size_t)1 << 40);
    for (size_t index = 0; index < sizeof sizes / sizeof *sizes; index++) {
        errno = 0;
        ck_assert_ptr_null(tracegc_new(heap, 0, sizes[index]));
        ck_assert_int_eq(errno, ENOMEM);
    }
    ck_assert_uint_le(room_for_objects(), MIB);
}
END_TEST

START_TEST(a_large_object_is_traced_but_not_copied)
{
    heap_open(_i);
    struct node *large = node_new(NODE_STRONG, LARGE_COUNT, 1), *before = large;
    TRACEGC_ROOTS(heap, &large);
    node_set(large, 0, large);
    node_set(large, LARGE_COUNT - 1, node_new(NODE_STRONG, 0, 2));
    heap_collect();
    ck_assert_ptr_eq(large, before);
    ck_assert_uint_eq(large->at[LARGE_COUNT - 1]->id, 2);
    ck_assert_uint_eq(heap_stats().copied_bytes, node_bytes(0));
    large = NULL;
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
}
END_TEST

START_TEST(large_garbage_alone_brings_on_collections)
{
    heap_open(_i);
    for (int round = 0; round < 200; round++) {
        node_new(NODE_BYTES, (size_t)LARGE_COUNT << round % 6, 0);
        EXPECT(heap_stats().used_bytes <= (_i & GENERATIONS ? 13 : 5) * MIB);
    }
}
END_TEST

START_TEST(large_and_small_objects_share_the_limit)
{
    heap_open_with(_i, (struct tracegc_heap_options){.limit_bytes = 8 * MIB});
    struct node *large = NULL, *list = NULL;
    TRACEGC_ROOTS(heap, &large, &list);
    node_fill(&list, 3 * MIB);
    ck_assert_ptr_null(node_try(NODE_BYTES, 6 * MIB / 8, 0));
    list = NULL;
    large = node_new(NODE_BYTES, 6 * MIB / 8, 0);
    ck_assert_uint_lt(node_fill(&list, SIZE_MAX) * node_bytes(1), MIB);
    ck_assert_uint_le(heap_stats().held_bytes, 8 * MIB);
    large = list = NULL;
    ck_assert_uint_gt(node_fill(&list, SIZE_MAX) * node_bytes(1), 3 * MIB);
}
END_TEST

static void expect_invalid(struct tracegc_model model, struct tracegc_heap_options options)
{
    errno = 0;
    ck_assert_ptr_null(tracegc_heap_create(&model, &options));
    ck_assert_int_eq(errno, EINVAL);
}

START_TEST(bad_models_and_options_are_refused)
{
    const struct tracegc_heap_options none = {0};
    const struct tracegc_heap_options bad[] = {{.ratio = 1},   {.ratio = -2},   {.ratio = NAN},
                                               {.ratio = 1e9}, {.order = 2},    {.debug = 16},
                                               {.mode = 2},    {.workers = 65}, {.reserved = {1}}};
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++)
        expect_invalid(*node_model, bad[index]);
    expect_invalid((struct tracegc_model){.size = node_model->size}, none);
    expect_invalid((struct tracegc_model){.trace = node_model->trace}, none);
    struct tracegc_model model = *node_model;
    model.tag_mask = 15;
    expect_invalid(model, none);
}
END_TEST

START_TEST(creation_reports_exhausted_memory)
{
    const struct tracegc_heap_options options = {.nursery_bytes = NURSERY_BYTES};
    int failures = 0;
    faults_inject(4);
    for (int round = 0; round < 100; round++) {
        errno = 0;
        heap = tracegc_heap_create(node_model, &options);
        EXPECT(heap || errno == ENOMEM);
        failures += !heap;
        tracegc_heap_destroy(heap);
    }
    faults_inject(0);
    ck_assert(failures > 0 && failures < 100);
}
END_TEST

void add_growth_tests(TCase *tests)
{
    const TTest *copying[] = {running_into_the_limit_leaves_the_heap_whole,
                              a_large_object_is_traced_but_not_copied,
                              large_and_small_objects_share_the_limit, NULL};
    const TTest *all[] = {the_heap_shrinks_and_gives_its_pages_back,
                          a_heap_that_the_system_refuses_can_still_collect,
                          an_impossible_size_is_refused_and_changes_nothing,
                          large_garbage_alone_brings_on_collections, NULL};
    add_in_configurations(tests, copying, FUNCTION_POINTERS);
    add_in_each_mode(tests, all);
    tcase_add_loop_test(tests, the_heap_grows_to_the_ratio_of_its_live_data, 0, 3);
    tcase_add_test(tests, bad_models_and_options_are_refused);
    tcase_add_test(tests, creation_reports_exhausted_memory);
}
