#include "collector/precise/heap.h"
#include "tests/precise/nodes.h"

START_TEST(a_young_collection_copies_only_young_survivors)
{
    heap_open(_i | GENERATIONS);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    node_push(&list, 0);
    heap_collect_young();
    const struct node *old = list;
    node_push(&list, 1);
    heap_churn(10 * NURSERY_BYTES);
    ck_assert_ptr_eq(list->at[0], old);
    node_expect_list(list, 2);
    ck_assert_uint_eq(heap_stats().copied_bytes, 2 * node_bytes(1));
    ck_assert_uint_ge(heap_stats().young_collections, 10);
    ck_assert_uint_eq(heap_stats().full_collections, 0);
}
END_TEST

START_TEST(the_barrier_keeps_what_only_an_old_object_refers_to)
{
    heap_open(_i | GENERATIONS);
    struct node *small = node_new(NODE_STRONG, 1, 0),
                *large = node_new(NODE_STRONG, LARGE_COUNT, 0);
    TRACEGC_ROOTS(heap, &small, &large);
    heap_collect_young();
    for (uint32_t id = 1; id < 4; id++) {
        node_set(small, 0, node_new(NODE_STRONG, 0, id));
        node_set(large, 5000, node_new(NODE_STRONG, 0, id));
        heap_collect_young();
        ck_assert_uint_eq(small->at[0]->id, id);
        ck_assert_uint_eq(large->at[5000]->id, id);
    }
}
END_TEST

START_TEST(a_slot_is_remembered_once_however_often_it_is_written)
{
    heap_open(_i | GENERATIONS);
    struct node *old = node_new(NODE_STRONG, 1, 0);
    TRACEGC_ROOTS(heap, &old);
    heap_collect_young();
    struct node *young = node_new(NODE_STRONG, 1, 1);
    for (int round = 0; round < 1000; round++) {
        node_set(old, 0, round % 2 ? young : NULL);
        node_set(young, 0, young);
    }
    ck_assert_uint_eq(precise_thread_of(heap)->remembered.slots.count, 1);
}
END_TEST

START_TEST(a_barrier_without_memory_makes_the_next_collection_full)
{
    heap_open(_i | GENERATIONS);
    struct node *old = node_new(NODE_STRONG, 1, 0);
    TRACEGC_ROOTS(heap, &old);
    heap_collect_young();
    struct node *young = node_new(NODE_STRONG, 0, 1);
    faults_inject(1);
    node_set(old, 0, young);
    faults_inject(0);
    heap_collect_young();
    ck_assert_uint_eq(heap_stats().full_collections, 1);
    ck_assert_uint_eq(old->at[0]->id, 1);
}
END_TEST

START_TEST(old_garbage_goes_without_being_asked)
{
    heap_open(_i | GENERATIONS);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    for (int round = 0; round < 50; round++) {
        list = NULL;
        for (uint32_t id = 0; id < 10000; id++)
            EXPECT(node_push(&list, id));
        EXPECT(heap_stats().used_bytes < 2 << 20);
    }
    ck_assert_uint_gt(heap_stats().full_collections, 2);
}
END_TEST

START_TEST(an_object_larger_than_the_nursery_can_be_made)
{
    heap_open(_i | GENERATIONS);
    struct node *node = node_new(NODE_STRONG, NURSERY_BYTES / 8, 1);
    TRACEGC_ROOTS(heap, &node);
    heap_collect();
    ck_assert_uint_eq(node->id, 1);
}
END_TEST

START_TEST(large_objects_die_young)
{
    const size_t counts[] = {LARGE_COUNT, 5 * LARGE_COUNT, 40 * LARGE_COUNT};
    heap_open_with(_i | GENERATIONS, (struct tracegc_heap_options){.nursery_bytes = MIB});
    struct node *list = NULL, *holder = node_new(NODE_STRONG, 1, 0);
    TRACEGC_ROOTS(heap, &list, &holder);
    node_fill(&list, 8 * MIB);
    heap_collect();
    uint64_t before = heap_stats().full_collections;
    for (uint32_t id = 0; id < 300; id++) {
        struct node *large = node_new(NODE_STRONG, counts[id / 100], id);
        EXPECT(!large->at[large->count - 1] && (!id || holder->at[0]->id == id - 1));
        large->at[large->count - 1] = large;
        node_set(holder, 0, large);
    }
    ck_assert_uint_le(heap_stats().full_collections - before, 1);
    ck_assert_uint_lt(heap_stats().used_bytes, 32 * MIB);
}
END_TEST

START_TEST(a_large_object_that_lasts_becomes_old_where_it_lies)
{
    heap_open(_i | GENERATIONS);
    struct node *holder = node_new(NODE_STRONG, 1, 0);
    TRACEGC_ROOTS(heap, &holder);
    heap_collect_young();
    struct node *large = node_new(NODE_STRONG, LARGE_COUNT, 1);
    node_set(holder, 0, large);
    for (uint32_t id = 0; id < 4; id++) {
        node_set(large, id, node_new(NODE_STRONG, 0, id));
        heap_collect_young();
    }
    ck_assert_ptr_eq(holder->at[0], large);
    ck_assert_uint_ge((uintptr_t)large - heap->young_start, heap->young_bytes);
    for (uint32_t id = 0; id < 4; id++)
        ck_assert_uint_eq(large->at[id]->id, id);
}
END_TEST

void add_generation_tests(TCase *tests)
{
    const TTest *all[] = {a_young_collection_copies_only_young_survivors,
                          the_barrier_keeps_what_only_an_old_object_refers_to,
                          a_slot_is_remembered_once_however_often_it_is_written,
                          a_barrier_without_memory_makes_the_next_collection_full,
                          old_garbage_goes_without_being_asked,
                          an_object_larger_than_the_nursery_can_be_made,
                          large_objects_die_young,
                          a_large_object_that_lasts_becomes_old_where_it_lies,
                          NULL};
    add_in_configurations(tests, all, ORDERS);
}
