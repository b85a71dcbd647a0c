#include "tests/precise/nodes.h"

static uint32_t id_total;
static struct node *revived;

static void add_ids(struct tracegc_heap *owner, tracegc_value value, void *data)
{
    const struct node *node = (struct node *)value;
    EXPECT(owner == heap && data == &id_total);
    id_total += node->id + (node->at[0] ? node->at[0]->id : 0);
}

static struct node *new_finalized(uint32_t id, size_t count, tracegc_finalizer *finalizer)
{
    struct node *node = node_new(NODE_STRONG, count, id);
    EXPECT(tracegc_set_finalizer(heap, (tracegc_value)node, finalizer, &id_total));
    return node;
}

START_TEST(a_finalizer_runs_once_when_asked_and_finds_its_object_intact)
{
    heap_open(_i);
    struct node *node = new_finalized(1, 1, add_ids);
    TRACEGC_ROOTS(heap, &node);
    node_set(node, 0, node_new(NODE_STRONG, 0, 10));
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 0);
    node = NULL;
    heap_collect();
    heap_collect_young();
    heap_collect();
    ck_assert_uint_eq(id_total, 0);
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 1);
    ck_assert_uint_eq(id_total, 11);
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 0);
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
}
END_TEST

START_TEST(a_dead_cycle_is_finalized_in_one_go)
{
    heap_open(_i);
    struct node *small = new_finalized(1, 1, add_ids),
                *large = new_finalized(2, LARGE_COUNT, add_ids);
    node_set(small, 0, large);
    node_set(large, 0, small);
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 2);
    ck_assert_uint_eq(id_total, 6);
}
END_TEST

START_TEST(a_young_collection_finds_young_objects_due_even_without_memory)
{
    heap_open(_i);
    for (uint32_t id = 0; id < 100; id++)
        new_finalized(1, 1, add_ids);
    faults_inject(1);
    bool collected = tracegc_heap_collect_young(heap);
    faults_inject(0);
    ck_assert(collected);
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 100);
    ck_assert_uint_eq(id_total, 100);
}
END_TEST

static void revive(struct tracegc_heap *owner, tracegc_value value, void *data)
{
    TRACEGC_ROOTS(owner, &value);
    heap_churn(2 << 20);
    revived = (struct node *)value;
    tracegc_set_finalizer(owner, value, add_ids, data);
}

START_TEST(a_finalizer_may_allocate_and_bring_its_object_back)
{
    heap_open(_i);
    ck_assert(tracegc_heap_add_roots(heap, &revived, 1));
    new_finalized(7, 1, revive);
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 1);
    heap_collect();
    ck_assert_uint_eq(revived->id, 7);
    revived = NULL;
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 1);
    ck_assert_uint_eq(id_total, 7);
}
END_TEST

START_TEST(weak_slots_are_cleared_before_a_finalizer_and_ephemerons_after)
{
    heap_open(_i);
    struct node *weak = node_new(NODE_WEAK, 1, 0), *ephemeron = node_new(NODE_EPHEMERON, 2, 0);
    TRACEGC_ROOTS(heap, &weak, &ephemeron);
    node_set(weak, 0, new_finalized(1, 1, add_ids));
    node_set(ephemeron, 0, weak->at[0]);
    node_set(ephemeron, 1, node_new(NODE_STRONG, 0, 2));
    heap_collect();
    ck_assert_ptr_null(weak->at[0]);
    ck_assert(ephemeron->at[0]->id == 1 && ephemeron->at[1]->id == 2);
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 1);
    heap_collect();
    ck_assert(!ephemeron->at[0] && !ephemeron->at[1]);
}
END_TEST

START_TEST(a_finalizer_can_be_replaced_or_cancelled)
{
    heap_open(_i);
    tracegc_value replaced = (tracegc_value)new_finalized(1, 1, revive);
    tracegc_value cancelled = (tracegc_value)new_finalized(2, 1, add_ids);
    ck_assert(tracegc_set_finalizer(heap, replaced, add_ids, &id_total));
    ck_assert(tracegc_set_finalizer(heap, cancelled, NULL, NULL));
    ck_assert(!tracegc_set_finalizer(heap, (tracegc_value)&id_total, add_ids, NULL));
    heap_collect();
    ck_assert_uint_eq(tracegc_run_finalizers(heap), 1);
    ck_assert(id_total == 1 && !revived);
}
END_TEST

START_TEST(destroying_the_heap_runs_every_finalizer_and_accepts_no_more)
{
    heap_open(_i);
    new_finalized(1, 1, add_ids);
    heap_collect();
    new_finalized(10, 1, add_ids);
    new_finalized(100, 1, revive);
    new_finalized(1000, 1, add_ids);
    tracegc_heap_destroy(heap);
    ck_assert_ptr_nonnull(revived);
    ck_assert_uint_eq(id_total, 1011);
}
END_TEST

static void release_megabyte(struct tracegc_heap *owner, tracegc_value value, void *held)
{
    (void)owner, (void)value;
    *(size_t *)held -= MIB;
}

START_TEST(external_memory_brings_on_collections)
{
    heap_open(_i);
    struct node *kept = node_new(NODE_STRONG, 0, 0);
    TRACEGC_ROOTS(heap, &kept);
    ck_assert(tracegc_set_external(heap, (tracegc_value)kept, 100 * MIB));
    ck_assert(tracegc_set_external(heap, (tracegc_value)kept, 4 * MIB));
    ck_assert(!tracegc_set_external(heap, 0, MIB));
    size_t held_bytes = 0;
    for (int round = 0; round < 500; round++) {
        tracegc_value owner =
            (tracegc_value)(round < 250 ? node_new : node_new_fixed)(NODE_STRONG, 0, 0);
        EXPECT(tracegc_set_finalizer(heap, owner, release_megabyte, &held_bytes));
        EXPECT(tracegc_set_external(heap, owner, MIB));
        held_bytes += MIB;
        tracegc_run_finalizers(heap);
        EXPECT(held_bytes <= 8 * MIB);
    }
    heap_collect();
    ck_assert_uint_eq(heap_stats().external_bytes, 4 * MIB);
    ck_assert_uint_lt(heap_stats().full_collections, 150);
    tracegc_heap_destroy(heap);
}
END_TEST

void add_finalizer_tests(TCase *tests)
{
    const TTest *all[] = {a_finalizer_runs_once_when_asked_and_finds_its_object_intact,
                          a_dead_cycle_is_finalized_in_one_go,
                          a_young_collection_finds_young_objects_due_even_without_memory,
                          a_finalizer_may_allocate_and_bring_its_object_back,
                          weak_slots_are_cleared_before_a_finalizer_and_ephemerons_after,
                          a_finalizer_can_be_replaced_or_cancelled,
                          destroying_the_heap_runs_every_finalizer_and_accepts_no_more,
                          external_memory_brings_on_collections,
                          NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
}
