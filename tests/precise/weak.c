#include "tests/precise/nodes.h"

START_TEST(a_weak_slot_follows_its_object_until_that_dies)
{
    heap_open(_i);
    struct node *weak = node_new(NODE_WEAK, 2, 0), *small = node_new(NODE_STRONG, 0, 1);
    struct node *large = node_new(NODE_BYTES, LARGE_COUNT, 2);
    TRACEGC_ROOTS(heap, &weak, &small, &large);
    node_set(weak, 0, small);
    node_set(weak, 1, large);
    heap_collect();
    ck_assert_ptr_eq(weak->at[0], small);
    ck_assert_ptr_eq(weak->at[1], large);
    small = large = NULL;
    heap_collect();
    ck_assert(!weak->at[0] && !weak->at[1]);
    ck_assert_uint_eq(heap_stats().live_bytes, node_bytes(2));
}
END_TEST

START_TEST(an_ephemeron_whose_value_leads_to_its_key_is_cleared)
{
    heap_open(_i);
    struct node *ephemeron = node_new(NODE_EPHEMERON, 2, 0), *key = node_new(NODE_STRONG, 0, 1);
    TRACEGC_ROOTS(heap, &ephemeron, &key);
    node_set(ephemeron, 0, key);
    node_set(ephemeron, 1, node_new(NODE_STRONG, 1, 2));
    node_set(ephemeron->at[1], 0, key);
    heap_collect();
    ck_assert_ptr_eq(ephemeron->at[0], key);
    ck_assert_ptr_eq(ephemeron->at[1]->at[0], key);
    key = NULL;
    heap_collect();
    ck_assert(!ephemeron->at[0] && !ephemeron->at[1]);
    ck_assert_uint_eq(heap_stats().live_bytes, node_bytes(2));
}
END_TEST

START_TEST(a_dead_ephemeron_keeps_nothing_for_a_live_key)
{
    heap_open(_i);
    struct node *ephemeron = node_new(NODE_EPHEMERON, 2, 0), *key = node_new(NODE_STRONG, 0, 1);
    TRACEGC_ROOTS(heap, &key);
    node_set(ephemeron, 0, key);
    node_set(ephemeron, 1, node_new(NODE_STRONG, 0, 2));
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, node_bytes(0));
}
END_TEST

/* Each value is the key of the ephemeron met before it. Repeated passes would take hours. */
START_TEST(a_long_chain_of_ephemerons_is_followed_from_its_far_end)
{
    enum { LENGTH = 100000 };
    heap_open(_i);
    struct node *table = node_new(NODE_STRONG, LENGTH, 0), *key = NULL, *value = NULL;
    TRACEGC_ROOTS(heap, &table, &key, &value);
    for (uint32_t id = 0; id < LENGTH; id++) {
        value = key;
        key = node_new(NODE_STRONG, id == LENGTH / 2 ? LARGE_COUNT : 0, id);
        struct node *ephemeron = node_new(NODE_EPHEMERON, 2, id);
        ephemeron->at[0] = key;
        ephemeron->at[1] = value;
        node_set(table, id, ephemeron);
    }
    value = NULL;
    ck_assert(tracegc_heap_collect(heap));
    for (uint32_t id = 1; id < LENGTH; id++)
        EXPECT(table->at[id]->at[0]->id == id && table->at[id]->at[1] == table->at[id - 1]->at[0]);
    key = NULL;
    ck_assert(tracegc_heap_collect(heap));
    for (uint32_t id = 0; id < LENGTH; id++)
        EXPECT(!table->at[id]->at[0] && !table->at[id]->at[1]);
}
END_TEST

START_TEST(without_memory_to_list_them_weak_slots_are_strong)
{
    heap_open(_i);
    struct node *weak = node_new(NODE_WEAK, 1, 0), *ephemeron = node_new(NODE_EPHEMERON, 2, 0);
    TRACEGC_ROOTS(heap, &weak, &ephemeron);
    node_set(weak, 0, node_new(NODE_STRONG, 0, 1));
    node_set(ephemeron, 0, node_new(NODE_STRONG, 0, 2));
    node_set(ephemeron, 1, node_new(NODE_STRONG, 0, 3));
    faults_inject(1);
    bool collected = tracegc_heap_collect(heap);
    faults_inject(0);
    ck_assert(collected);
    ck_assert(weak->at[0]->id == 1 && ephemeron->at[0]->id == 2 && ephemeron->at[1]->id == 3);
    heap_collect();
    ck_assert(!weak->at[0] && !ephemeron->at[0] && !ephemeron->at[1]);
}
END_TEST

void add_weak_tests(TCase *tests)
{
    const TTest *all[] = {a_weak_slot_follows_its_object_until_that_dies,
                          an_ephemeron_whose_value_leads_to_its_key_is_cleared,
                          a_dead_ephemeron_keeps_nothing_for_a_live_key,
                          without_memory_to_list_them_weak_slots_are_strong, NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
    add_in_each_mode(
        tests, (const TTest *[]){a_long_chain_of_ephemerons_is_followed_from_its_far_end, NULL});
}
