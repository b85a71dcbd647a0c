#include <stdio.h>

#include "tests/precise/nodes.h"

static struct node *new_pinned(uint32_t id)
{
    struct node *node = node_new(NODE_STRONG, 1, id);
    EXPECT(tracegc_pin(heap, (tracegc_value)node));
    return node;
}

START_TEST(a_pinned_object_stays_while_its_neighbours_move)
{
    heap_open(_i);
    struct node *parent = node_new(NODE_STRONG, 1, 1), *pinned = new_pinned(2);
    struct node *child = node_new(NODE_STRONG, 1, 3);
    TRACEGC_ROOTS(heap, &parent);
    node_set(parent, 0, pinned);
    node_set(pinned, 0, child);
    node_set(child, 0, pinned);
    for (int round = 0; round < 3; round++) {
        heap_churn(2 << 20);
        heap_collect();
        ck_assert_ptr_eq(parent->at[0], pinned);
        ck_assert_uint_eq(pinned->id, 2);
        ck_assert(round || pinned->at[0] != child || (_i & IN_PLACE));
        ck_assert_uint_eq(pinned->at[0]->id, 3);
        ck_assert_ptr_eq(pinned->at[0]->at[0], pinned);
    }
}
END_TEST

START_TEST(a_pin_is_a_root_until_the_last_unpin)
{
    heap_open(_i);
    struct node *pinned = new_pinned(1);
    ck_assert(tracegc_pin(heap, (tracegc_value)pinned));
    heap_collect();
    tracegc_unpin(heap, (tracegc_value)pinned);
    heap_collect();
    ck_assert_uint_eq(pinned->id, 1);
    ck_assert_uint_eq(heap_stats().used_bytes, node_bytes(1));
    tracegc_unpin(heap, (tracegc_value)pinned);
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
}
END_TEST

START_TEST(an_old_object_can_be_pinned)
{
    heap_open(_i);
    struct node *node = node_new(NODE_STRONG, 1, 1);
    TRACEGC_ROOTS(heap, &node);
    heap_collect();
    const struct node *before = node;
    ck_assert(tracegc_pin(heap, (tracegc_value)node));
    node_set(node, 0, node_new(NODE_STRONG, 0, 2));
    heap_collect_young();
    heap_collect();
    ck_assert_ptr_eq(node, before);
    ck_assert_uint_eq(node->at[0]->id, 2);
}
END_TEST

START_TEST(a_pin_that_no_collection_meets_leaves_no_trace)
{
    heap_open(_i);
    struct node *node = new_pinned(1);
    TRACEGC_ROOTS(heap, &node);
    tracegc_unpin(heap, (tracegc_value)node);
    ck_assert(tracegc_pin(heap, 0));
    tracegc_unpin(heap, 0);
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, node_bytes(1));
}
END_TEST

static size_t count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps);
    size_t count = 0;
    for (int byte; (byte = getc(maps)) != EOF;)
        count += byte == '\n';
    fclose(maps);
    return count;
}

/* Each is in a page of its own when it is made, and collections meet them all along. */
START_TEST(many_scattered_pins_cost_neither_mappings_nor_pages)
{
    enum { COUNT = 20000 };
    static struct node *pinned[COUNT];
    heap_open_with(_i, (struct tracegc_heap_options){.nursery_bytes = _i & GENERATIONS ? MIB : 0,
                                                     .workers = 1});
    size_t mappings = count_mappings();
    for (uint32_t id = 0; id < COUNT; id++) {
        pinned[id] = new_pinned(id);
        node_new(NODE_BYTES, 512, 0);
    }
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, COUNT * node_bytes(1));
    ck_assert_uint_lt(heap_stats().held_bytes, COUNT * 1024);
    ck_assert_uint_le(count_mappings(), mappings + 10);
    for (uint32_t id = 0; id < COUNT; id++) {
        EXPECT(pinned[id]->id == id);
        tracegc_unpin(heap, (tracegc_value)pinned[id]);
    }
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
}
END_TEST

START_TEST(a_collection_works_around_a_pin_without_new_memory)
{
    heap_open(_i);
    struct node *other = node_new(NODE_STRONG, 0, 1), *pinned = new_pinned(2);
    TRACEGC_ROOTS(heap, &other);
    faults_limit_mappings(0);
    heap_collect();
    ck_assert(other->id == 1 && pinned->id == 2);
}
END_TEST

START_TEST(an_old_slot_keeps_a_young_object_that_was_pinned_through_a_collection)
{
    heap_open(_i);
    struct node *old = node_new(NODE_STRONG, 1, 0), *weak = node_new(NODE_WEAK, 1, 0);
    TRACEGC_ROOTS(heap, &old, &weak);
    node_set(old, 0, new_pinned(1));
    node_set(weak, 0, old->at[0]);
    heap_collect();
    heap_collect_young();
    tracegc_unpin(heap, (tracegc_value)old->at[0]);
    heap_collect_young();
    ck_assert_uint_eq(old->at[0]->id, 1);
    ck_assert_ptr_eq(weak->at[0], old->at[0]);
}
END_TEST

START_TEST(a_fixed_object_never_moves_and_dies_like_any_other)
{
    heap_open_with(_i, (struct tracegc_heap_options){.debug = TRACEGC_DEBUG_ALL});
    struct node *child = node_new(NODE_STRONG, 0, 2), *fixed = NULL;
    TRACEGC_ROOTS(heap, &child, &fixed);
    struct node *before = fixed = node_new_fixed(NODE_STRONG, 1, 1);
    fixed->at[0] = child;
    child = NULL;
    heap_churn(1024);
    ck_assert_ptr_eq(fixed, before);
    ck_assert_uint_eq(fixed->at[0]->id, 2);
    ck_assert_uint_eq(heap_stats().fixed_bytes, node_bytes(1));
    fixed = NULL;
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
}
END_TEST

START_TEST(fixed_objects_fill_the_holes_that_others_left)
{
    heap_open(_i);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    for (uint32_t id = 0; id < 1000000; id++) {
        struct node *node = node_new_fixed(NODE_STRONG, 1, id / 100);
        EXPECT(!node->at[0]);
        node->at[0] = list;
        list = id % 100 ? list : node;
    }
    node_expect_list(list, 10000);
    ck_assert_uint_lt(heap_stats().held_bytes, 3 * MIB);
}
END_TEST

void add_pin_tests(TCase *tests)
{
    const TTest *all[] = {a_pinned_object_stays_while_its_neighbours_move,
                          a_pin_is_a_root_until_the_last_unpin,
                          an_old_object_can_be_pinned,
                          a_pin_that_no_collection_meets_leaves_no_trace,
                          a_collection_works_around_a_pin_without_new_memory,
                          an_old_slot_keeps_a_young_object_that_was_pinned_through_a_collection,
                          a_fixed_object_never_moves_and_dies_like_any_other,
                          NULL};
    const TTest *long_ones[] = {many_scattered_pins_cost_neither_mappings_nor_pages,
                                fixed_objects_fill_the_holes_that_others_left, NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
    add_in_each_mode(tests, long_ones);
}
