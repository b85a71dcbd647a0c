/* One heap, several threads. A thread that the protocol forgot would hang these tests. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "tests/precise/nodes.h"

enum { THREADS = 4 };

static struct tracegc_heap *first;
static struct node *shared[THREADS];
static sem_t ready, go;
static atomic_bool done;

struct body {
    void (*run)(uint32_t index);
    uint32_t index;
    pthread_t thread;
    struct node *own; /* a root through the thread's callback */
};

static struct body bodies[THREADS];

static void visit_own(struct tracegc_tracer *tracer, void *body)
{
    tracegc_visit(tracer, &((struct body *)body)->own);
}

static void *attach_and_run(void *data)
{
    struct body *body = data;
    heap = tracegc_thread_attach(first, visit_own, body);
    EXPECT(heap);
    body->run(body->index);
    tracegc_thread_detach(heap);
    return NULL;
}

static void open_shared(int configuration, struct tracegc_heap_options options)
{
    options.debug |= TRACEGC_DEBUG_POISON;
    heap_open_with(configuration, options);
    first = heap;
    EXPECT(tracegc_heap_add_roots(heap, shared, THREADS));
    EXPECT(!sem_init(&ready, 0, 0) && !sem_init(&go, 0, 0));
}

static void start(uint32_t count, void (*run)(uint32_t))
{
    for (uint32_t index = 0; index < count; index++) {
        bodies[index] = (struct body){run, .index = index};
        EXPECT(!pthread_create(&bodies[index].thread, NULL, attach_and_run, &bodies[index]));
    }
}

static void join(uint32_t count)
{
    tracegc_step_out(heap);
    for (uint32_t index = 0; index < count; index++)
        pthread_join(bodies[index].thread, NULL);
    tracegc_step_in(heap);
}

static void build_trees(uint32_t index)
{
    struct node *scoped = node_tree(8);
    TRACEGC_ROOTS(heap, &scoped);
    bodies[index].own = node_tree(7);
    for (int round = 0; round < 5; round++) {
        struct node *tree = node_tree(11);
        node_set(shared[0], index, tree);
    }
    node_expect_tree(scoped, 8);
    node_expect_tree(bodies[index].own, 7);
}

START_TEST(threads_keep_their_roots_and_leave_their_objects)
{
    open_shared(_i, (struct tracegc_heap_options){0});
    shared[0] = node_new(NODE_STRONG, THREADS, 0);
    start(THREADS, build_trees);
    join(THREADS);
    heap_collect_young();
    heap_collect();
    size_t count = 0;
    for (size_t index = 0; index < THREADS; index++)
        count += node_expect_tree(shared[0]->at[index], 11);
    ck_assert_uint_eq(heap_stats().used_bytes, count * node_bytes(2) + node_bytes(THREADS));
    tracegc_heap_destroy(heap);
}
END_TEST

static void block_or_poll(uint32_t index)
{
    struct node *node = node_new(NODE_STRONG, 0, index), *before = node;
    TRACEGC_ROOTS(heap, &node);
    sem_post(&ready);
    if (index) {
        while (!done)
            tracegc_safepoint(heap);
    } else {
        tracegc_step_out(heap);
        sem_wait(&go);
        errno = EAGAIN;
        tracegc_step_in(heap);
        EXPECT(errno == EAGAIN);
    }
    EXPECT(node != before && node->id == index);
}

START_TEST(a_collection_moves_the_roots_of_a_blocked_thread_and_a_polling_one)
{
    open_shared(_i, (struct tracegc_heap_options){.debug = TRACEGC_DEBUG_PROTECT});
    start(2, block_or_poll);
    sem_wait(&ready);
    sem_wait(&ready);
    heap_collect();
    done = true;
    sem_post(&go);
    join(2);
    tracegc_heap_destroy(heap);
}
END_TEST

static void collect_until_done(uint32_t index)
{
    (void)index;
    while (!done)
        tracegc_heap_collect(heap);
}

START_TEST(a_thread_that_does_nothing_but_collect_starves_no_other)
{
    open_shared(_i, (struct tracegc_heap_options){0});
    start(2, collect_until_done);
    while (heap_stats().full_collections < 10)
        tracegc_safepoint(heap);
    uint32_t length = node_fill(&shared[0], 64 << 10);
    done = true;
    join(2);
    node_expect_list(shared[0], length);
    tracegc_heap_destroy(heap);
}
END_TEST

static void pin_and_unpin(uint32_t index)
{
    for (uint32_t round = 0; round < 3000; round++) {
        struct node *node = shared[(index + round) % 2];
        EXPECT(tracegc_pin(heap, (tracegc_value)node));
        heap_churn(256);
        EXPECT(node == shared[(index + round) % 2]);
        if (round)
            tracegc_unpin(heap, (tracegc_value)node);
    }
}

START_TEST(pins_nest_across_threads_and_outlast_them)
{
    open_shared(_i, (struct tracegc_heap_options){0});
    struct node *pinned[2];
    for (uint32_t id = 0; id < 2; id++)
        shared[id] = node_new(NODE_STRONG, 0, id);
    start(THREADS, pin_and_unpin);
    join(THREADS);
    for (uint32_t id = 0; id < 2; id++) {
        pinned[id] = shared[id];
        shared[id] = NULL;
    }
    for (uint32_t index = 0; index < THREADS; index++) {
        heap_collect();
        ck_assert_uint_eq(pinned[index % 2]->id, index % 2);
        tracegc_unpin(heap, (tracegc_value)pinned[index % 2]);
    }
    heap_collect();
    ck_assert_uint_eq(heap_stats().used_bytes, 0);
    tracegc_heap_destroy(heap);
}
END_TEST

static void fill_up(uint32_t index)
{
    uint32_t length = node_fill(&shared[index], SIZE_MAX);
    EXPECT(errno == ENOMEM);
    node_expect_list(shared[index], length);
}

START_TEST(threads_run_out_of_memory_only_when_the_heap_is_full)
{
    open_shared(_i, (struct tracegc_heap_options){.limit_bytes = 4 * MIB});
    start(THREADS, fill_up);
    join(THREADS);
    heap_collect();
    ck_assert_uint_gt(heap_stats().live_bytes, (_i & IN_PLACE ? 4 : 2) * MIB / 10 * 9);
    tracegc_heap_destroy(heap);
}
END_TEST

void add_thread_tests(TCase *tests)
{
    const TTest *all[] = {threads_keep_their_roots_and_leave_their_objects,
                          a_collection_moves_the_roots_of_a_blocked_thread_and_a_polling_one,
                          a_thread_that_does_nothing_but_collect_starves_no_other,
                          pins_nest_across_threads_and_outlast_them,
                          threads_run_out_of_memory_only_when_the_heap_is_full,
                          NULL};
    add_in_each_mode(tests, all);
}
