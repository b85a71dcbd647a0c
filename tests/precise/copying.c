#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "collector/precise/heap.h"
#include "collector/precise/os.h"
#include "tests/precise/nodes.h"

static struct node *slot(struct node *first, size_t index)
{
    return (struct node *)((char *)first + index * node_bytes(2));
}

START_TEST(three_of_five_objects_survive_in_the_first_three_of_six_slots)
{
    heap_open_with(_i, (struct tracegc_heap_options){.limit_bytes = 2 * 6 * node_bytes(2)});
    ck_assert_uint_eq(heap_stats().free_bytes, 6 * node_bytes(2));
    const char names[] = {'r', '1', 'a', '2', 's'};
    struct node *root = node_new(NODE_STRONG, 2, names[0]);
    TRACEGC_ROOTS(heap, &root);
    for (size_t index = 1; index < sizeof names; index++)
        ck_assert_ptr_eq(node_new(NODE_STRONG, 2, names[index]), slot(root, index));
    root->at[0] = slot(root, 2);
    slot(root, 2)->at[0] = slot(root, 2)->at[1] = slot(root, 4);

    heap_collect();

    ck_assert_uint_eq(root->id, 'r');
    ck_assert_uint_eq(slot(root, 1)->id, 'a');
    ck_assert_uint_eq(slot(root, 2)->id, 's');
    ck_assert_uint_eq(heap_stats().live_bytes, 3 * node_bytes(2));
    ck_assert_uint_eq(heap_stats().free_bytes, 3 * node_bytes(2));
    ck_assert_uint_eq(heap_stats().copied_bytes, 3 * node_bytes(2));
    ck_assert_ptr_eq(root->at[0], slot(root, 1));
    ck_assert_ptr_eq(slot(root, 1)->at[0], slot(root, 2));
    ck_assert_ptr_eq(slot(root, 1)->at[1], slot(root, 2));
}
END_TEST

START_TEST(a_tree_is_laid_out_in_the_chosen_order)
{
    static const uint32_t expected[ORDERS][7] = {{1, 2, 4, 5, 3, 6, 7}, {1, 2, 3, 4, 5, 6, 7}};
    heap_open(_i);
    struct node *nodes[16] = {0};
    for (uint32_t id = 7; id; id--) {
        nodes[id] = node_new(NODE_STRONG, 2, id);
        nodes[id]->at[0] = nodes[2 * id];
        nodes[id]->at[1] = nodes[2 * id + 1];
    }
    TRACEGC_ROOTS(heap, &nodes[1]);
    heap_collect();
    for (size_t index = 0; index < 7; index++)
        ck_assert_uint_eq(slot(nodes[1], index)->id, expected[_i & BREADTH_FIRST][index]);
}
END_TEST

START_TEST(garbage_is_never_touched)
{
    heap_open_with(_i, (struct tracegc_heap_options){0});
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    node_push(&list, 0);
    uintptr_t first = precise_os_page_ceil((uintptr_t)heap->cursor);
    heap_churn(512 << 10);
    uintptr_t end = (uintptr_t)heap->cursor & -precise_os_page_ceil(1);
    node_push(&list, 1);
    ck_assert_int_eq(mprotect((void *)first, end - first, PROT_NONE), 0);
    heap_collect();
    node_expect_list(list, 2);
}
END_TEST

START_TEST(a_list_of_half_a_million_needs_no_recursion)
{
    enum { LENGTH = 500000 };
    heap_open(_i);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    for (uint32_t id = 0; id < LENGTH; id++)
        EXPECT(node_push(&list, id));
    ck_assert(tracegc_heap_collect(heap));
    node_expect_list(list, LENGTH);
}
END_TEST

START_TEST(a_full_heap_of_nothing_but_pending_slots_fits_the_stack)
{
    enum { COUNT = LARGE_COUNT - 2 };
    heap_open_with(_i, (struct tracegc_heap_options){.limit_bytes = 4 << 20});
    struct node *chain = NULL;
    TRACEGC_ROOTS(heap, &chain);
    size_t length = 0;
    for (struct node *node; (node = node_try(NODE_STRONG, COUNT, 0)); chain = node, length++)
        for (size_t index = 0; index < COUNT; index++)
            node->at[index] = chain;
    heap_collect();
    ck_assert_uint_eq(length, (2 << 20) / node_bytes(COUNT));
    ck_assert_uint_eq(heap_stats().live_bytes, length * node_bytes(COUNT));
}
END_TEST

START_TEST(new_objects_are_zero_even_in_reused_memory)
{
    heap_open(_i);
    for (size_t round = 0; round < 20000; round++) {
        struct node *node = node_new(NODE_BYTES, round % 64, 0);
        for (size_t index = 0; index < node->count; index++)
            EXPECT(!node->at[index]);
        memset(node->at, 0xff, node->count * sizeof(void *));
    }
    ck_assert_uint_gt(heap_stats().full_collections + heap_stats().young_collections, 2);
}
END_TEST

START_TEST(a_pointer_free_object_is_not_scanned)
{
    heap_open(_i);
    struct node *bytes = node_new(NODE_BYTES, 1, 1);
    struct node *lookalike = bytes->at[0] = node_new(NODE_STRONG, 0, 2);
    TRACEGC_ROOTS(heap, &bytes);
    heap_collect();
    ck_assert_ptr_eq(bytes->at[0], lookalike);
    ck_assert_uint_eq(heap_stats().live_bytes, node_bytes(1));
}
END_TEST

START_TEST(a_pointer_out_of_the_heap_is_left_alone)
{
    static struct node outside = {NODE_STRONG, 0, 7};
    heap_open(_i);
    struct node *node = node_new(NODE_STRONG, 2, 1);
    node->at[0] = &outside;
    node->at[1] = (struct node *)8;
    TRACEGC_ROOTS(heap, &node);
    heap_collect();
    ck_assert_ptr_eq(node->at[0], &outside);
    ck_assert_ptr_eq(node->at[1], (void *)8);
}
END_TEST

START_TEST(an_object_that_has_shrunk_is_copied_at_its_new_size)
{
    heap_open(_i);
    struct node *node = node_new(NODE_STRONG, 100, 1);
    TRACEGC_ROOTS(heap, &node);
    node->count = 3;
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, node_bytes(3));
}
END_TEST

START_TEST(a_hash_follows_its_object_and_no_other)
{
    enum { COUNT = 1000 };
    static struct node *nodes[COUNT];
    static uint64_t hashes[COUNT];
    heap_open(_i);
    ck_assert(tracegc_heap_add_roots(heap, nodes, COUNT));
    for (uint32_t id = 0; id < COUNT; id++) {
        uint64_t of_garbage = tracegc_hash(heap, (tracegc_value)node_new(NODE_STRONG, 0, id));
        nodes[id] = node_new(NODE_STRONG, id == 5 ? LARGE_COUNT : 0, id);
        hashes[id] = tracegc_hash(heap, (tracegc_value)nodes[id]);
        EXPECT(hashes[id] && hashes[id] != of_garbage);
        for (uint32_t other = 0; other < id; other++)
            EXPECT(hashes[other] != hashes[id]);
        if (id % 100 == 0)
            heap_collect_young();
    }
    heap_collect();
    for (uint32_t id = 0; id < COUNT; id++)
        EXPECT(tracegc_hash(heap, (tracegc_value)nodes[id]) == hashes[id]);
    ck_assert_uint_eq(precise_thread_of(heap)->heap->identities.hashes.count, COUNT);
}
END_TEST

enum { THREADS = 8, THREAD_LENGTH = 20000 };

struct builder {
    pthread_t thread;
    int configuration;
    struct tracegc_heap *heap;
    struct node *list;
};

static void *build_list(void *data)
{
    struct builder *builder = data;
    heap_open(builder->configuration);
    EXPECT(tracegc_heap_add_roots(heap, &builder->list, 1));
    for (uint32_t id = 0; id < THREAD_LENGTH; id++) {
        EXPECT(node_push(&builder->list, id));
        heap_churn(256);
    }
    builder->heap = heap;
    return NULL;
}

START_TEST(heaps_run_side_by_side_and_can_change_threads)
{
    struct builder builders[THREADS] = {0};
    for (int index = 0; index < THREADS; index++) {
        builders[index].configuration = index % CONFIGURATIONS;
        EXPECT(!pthread_create(&builders[index].thread, NULL, build_list, &builders[index]));
    }
    for (int index = 0; index < THREADS; index++) {
        pthread_join(builders[index].thread, NULL);
        heap = builders[index].heap;
        heap_collect();
        node_expect_list(builders[index].list, THREAD_LENGTH);
        tracegc_heap_destroy(heap);
    }
}
END_TEST

void add_copying_tests(TCase *tests)
{
    for (int first = 0; first <= FUNCTION_POINTERS; first += FUNCTION_POINTERS)
        tcase_add_loop_test(tests, three_of_five_objects_survive_in_the_first_three_of_six_slots,
                            first, first + ORDERS);
    tcase_add_loop_test(tests, a_tree_is_laid_out_in_the_chosen_order, 0, COPYING_CONFIGURATIONS);
    tcase_add_loop_test(tests, garbage_is_never_touched, 0, ORDERS);
    tcase_add_loop_test(tests, a_list_of_half_a_million_needs_no_recursion, 0, ORDERS);
    tcase_add_loop_test(tests, a_full_heap_of_nothing_but_pending_slots_fits_the_stack, 0, ORDERS);
    tcase_add_loop_test(tests, new_objects_are_zero_even_in_reused_memory, 0, CONFIGURATIONS);
    tcase_add_loop_test(tests, a_pointer_free_object_is_not_scanned, 0, CONFIGURATIONS);
    tcase_add_loop_test(tests, a_pointer_out_of_the_heap_is_left_alone, 0, CONFIGURATIONS);
    tcase_add_loop_test(tests, an_object_that_has_shrunk_is_copied_at_its_new_size, 0, ORDERS);
    tcase_add_loop_test(tests, a_hash_follows_its_object_and_no_other, 0, CONFIGURATIONS);
    tcase_add_test(tests, heaps_run_side_by_side_and_can_change_threads);
}
