/* Marking in place: tight limits, compaction, and tracing on several threads. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/precise/nodes.h"

static void open_limited(int configuration, size_t limit_bytes)
{
    heap_open_with(
        configuration | IN_PLACE,
        (struct tracegc_heap_options){.limit_bytes = limit_bytes,
                                      .nursery_bytes = configuration & GENERATIONS ? MIB : 0,
                                      .debug = TRACEGC_DEBUG_POISON});
}

START_TEST(dense_old_objects_stay_where_they_are)
{
    heap_open(_i | IN_PLACE);
    struct node *tree = node_tree(16);
    TRACEGC_ROOTS(heap, &tree);
    heap_collect();
    uint64_t before = heap_stats().copied_bytes;
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, node_expect_tree(tree, 16) * node_bytes(2));
    ck_assert_uint_lt(heap_stats().copied_bytes - before, heap_stats().live_bytes / 8);
}
END_TEST

START_TEST(live_data_can_fill_nineteen_twentieths_of_the_limit)
{
    open_limited(_i, 8 * MIB);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    uint32_t length = node_fill(&list, SIZE_MAX);
    ck_assert_uint_gt(length * node_bytes(1), 8 * MIB / 20 * 19);
    ck_assert_uint_le(heap_stats().held_bytes, 8 * MIB);
    node_expect_list(list, length);
    list = NULL;
    ck_assert_uint_gt(node_fill(&list, SIZE_MAX) * node_bytes(1), 8 * MIB / 20 * 19);
}
END_TEST

START_TEST(survivors_of_mixed_sizes_among_garbage_fit_a_tight_limit)
{
    enum { COUNT = 20000, MAX_COUNT = 60, LIVE_BYTES = COUNT * (16 + (MAX_COUNT - 1) * 4) };
    unsigned seed = 1;
    open_limited(_i, LIVE_BYTES / 10 * 13);
    struct node *table = node_new(NODE_STRONG, COUNT, 0);
    TRACEGC_ROOTS(heap, &table);
    for (int round = 0; round < 5 * COUNT; round++) {
        uint32_t id = (unsigned)rand_r(&seed) % COUNT;
        node_new(NODE_BYTES, round % 500 ? round % 9 : 3000, 0);
        EXPECT(!table->at[id] || table->at[id]->id == id);
        struct node *node = node_new(NODE_STRONG, (unsigned)rand_r(&seed) % MAX_COUNT, id);
        node_set(table, id, node);
    }
    ck_assert_uint_le(heap_stats().held_bytes, LIVE_BYTES / 10 * 13);
}
END_TEST

static void thin_out(struct node *list, uint32_t period)
{
    for (; list; list = list->at[0]) {
        struct node *next = list;
        for (uint32_t step = 0; next && step < period; step++)
            next = next->at[0];
        list->id /= period;
        node_set(list, 0, next);
    }
}

START_TEST(a_full_heap_is_compacted_for_a_large_object)
{
    open_limited(_i, 8 * MIB);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    uint32_t length = node_fill(&list, 7 * MIB);
    heap_collect();
    thin_out(list, 2);
    node_new(NODE_BYTES, 7 * MIB / 2 / 8, 0);
    node_expect_list(list, length / 2);
    ck_assert_uint_le(heap_stats().held_bytes, 8 * MIB);
}
END_TEST

START_TEST(scattered_survivors_are_gathered_and_their_blocks_given_back)
{
    heap_open(_i | IN_PLACE);
    struct node *list = NULL;
    TRACEGC_ROOTS(heap, &list);
    uint32_t length = node_fill(&list, 16 * MIB);
    heap_collect();
    thin_out(list, 32);
    heap_collect();
    heap_collect();
    node_expect_list(list, length / 32);
    ck_assert_uint_lt(heap_stats().held_bytes, 2 * MIB);
}
END_TEST

static pthread_t collecting_thread;
static atomic_size_t traced, traced_by_others;

/* Dawdles until it has help, however late the scheduler lets that come. */
static void trace_and_count(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    if (!pthread_equal(pthread_self(), collecting_thread))
        traced_by_others++;
    if (++traced > 10000 && !traced_by_others)
        usleep(100);
    node_model->trace(tracer, object, tag);
}

/* A ring with chords, so that most slots lead to a block that some other worker may hold. */
static struct node *build_tangle(uint32_t count)
{
    unsigned seed = 1;
    struct node **nodes = calloc(count, sizeof(void *));
    EXPECT(nodes);
    for (uint32_t id = 0; id < count; id++)
        nodes[id] = node_new(NODE_STRONG, 3, id);
    for (uint32_t id = 0; id < count; id++) {
        node_set(nodes[id], 0, nodes[(unsigned)rand_r(&seed) % count]);
        node_set(nodes[id], 1, nodes[(unsigned)rand_r(&seed) % count]);
        node_set(nodes[id], 2, nodes[(id + 1) % count]);
    }
    struct node *first = nodes[0];
    free(nodes);
    return first;
}

static void collect_tangle(struct node **root, uint32_t count)
{
    unsigned seed = 1;
    collecting_thread = pthread_self();
    traced = traced_by_others = 0;
    EXPECT(tracegc_heap_collect(heap));
    EXPECT(traced == count && traced_by_others);
    EXPECT(heap_stats().live_bytes == count * node_bytes(3));
    const struct node *node = *root;
    for (uint32_t id = 0; id < count; id++, node = node->at[2]) {
        EXPECT(node->id == id && node->at[0]->id == (unsigned)rand_r(&seed) % count);
        EXPECT(node->at[1]->id == (unsigned)rand_r(&seed) % count);
    }
    EXPECT(node == *root);
}

static void open_counting(int configuration)
{
    const struct tracegc_model model = {.size = node_model->size, .trace = trace_and_count};
    const struct tracegc_heap_options options = {
        .min_bytes = 16 * MIB,
        .nursery_bytes = configuration & GENERATIONS ? 16 * MIB : 0,
        .order = configuration & BREADTH_FIRST ? TRACEGC_BREADTH_FIRST : TRACEGC_DEPTH_FIRST,
        .mode = configuration & IN_PLACE ? TRACEGC_IN_PLACE : TRACEGC_COPYING,
        .workers = configuration & FUNCTION_POINTERS ? 7 : 2};
    heap = tracegc_heap_create(&model, &options);
    EXPECT(heap);
}

START_TEST(workers_share_a_graph_and_trace_each_object_once)
{
    open_counting(_i);
    struct node *root = build_tangle(50000);
    TRACEGC_ROOTS(heap, &root);
    for (int round = 0; round < 2; round++)
        collect_tangle(&root, 50000);
    tracegc_heap_destroy(heap);
}
END_TEST

START_TEST(a_forked_child_starts_workers_of_its_own)
{
    open_counting(IN_PLACE);
    struct node *root = build_tangle(50000);
    TRACEGC_ROOTS(heap, &root);
    collect_tangle(&root, 50000);
    pid_t child = fork();
    collect_tangle(&root, 50000);
    tracegc_heap_destroy(heap);
    if (!child)
        _exit(0);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

void add_in_place_tests(TCase *tests)
{
    const TTest *all[] = {dense_old_objects_stay_where_they_are,
                          live_data_can_fill_nineteen_twentieths_of_the_limit,
                          survivors_of_mixed_sizes_among_garbage_fit_a_tight_limit,
                          a_full_heap_is_compacted_for_a_large_object,
                          scattered_survivors_are_gathered_and_their_blocks_given_back,
                          NULL};
    for (const TTest **test = all; *test; test++)
        tcase_add_loop_test(tests, *test, BREADTH_FIRST, GENERATIONS + 1);
    tcase_add_loop_test(tests, workers_share_a_graph_and_trace_each_object_once, 0, CONFIGURATIONS);
    const char *emulator = getenv("EMULATOR");
    /* qemu-user cannot start a thread in a child that was forked from a process with threads. */
    if (!emulator || !*emulator)
        tcase_add_test(tests, a_forked_child_starts_workers_of_its_own);
}
