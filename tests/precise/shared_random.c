/* Seeded random programs on several threads, with pins, weak slots, ephemerons, finalizers, hashes
 * and fixed objects. Each thread changes only the objects that it made, and keeps a shadow of them,
 * but links them to anybody's. Between rounds one collection is judged by a naive marker.
 *
 * Within a round the threads take no lock of the test's own, and objects pass between them by
 * atomic slots, so that ThreadSanitizer sees only the order that the heap provides. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/precise/nodes.h"

enum { THREADS = 3, ROUNDS = 4, STEPS = 1500, HELD = 200, EDGES = 3, POSTS = 16, TREE_DEPTH = 11 };
enum { IDS_EACH = ROUNDS * STEPS, IDS = 1 + THREADS * IDS_EACH };

/* Id 0 is NULL, and no id is used twice. */
static struct shadow {
    enum node_kind kind;
    uint32_t at[EDGES];
    const struct node *address; /* while it must not move */
    unsigned pins;
    uint64_t hash;
    bool fixed, finalizable, kept;
    atomic_uint finalized;
} shadows[IDS];

static struct mutator {
    pthread_t thread;
    unsigned seed;
    uint32_t first_id, next_id;
    struct node *held[HELD];
    struct node *directory[IDS_EACH]; /* weak */
    struct node *tree;                /* enough work for several workers */
} mutators[THREADS];

static struct node *posts[POSTS];
static struct tracegc_heap *first;
static pthread_barrier_t barrier;

static void visit_roots(struct tracegc_tracer *tracer, void *data)
{
    struct mutator *self = data;
    for (uint32_t id = self->first_id; id < self->next_id; id++)
        tracegc_visit_weak(tracer, &self->directory[id - self->first_id]);
    for (size_t index = 0; index < HELD; index++)
        tracegc_visit(tracer, &self->held[index]);
    tracegc_visit(tracer, &self->tree);
}

static struct node *listed(uint32_t id)
{
    return mutators[(id - 1) / IDS_EACH].directory[(id - 1) % IDS_EACH];
}

static uint32_t id_of(const struct node *node)
{
    return node ? node->id : 0;
}

static uint32_t below(struct mutator *self, size_t bound)
{
    return (unsigned)rand_r(&self->seed) % bound;
}

static size_t edge_count(const struct shadow *shadow)
{
    return shadow->kind == NODE_BYTES ? 0 : shadow->kind == NODE_EPHEMERON ? 2 : EDGES;
}

/* Also tells the shadow which weak slots were cleared. */
static void compare(const struct node *node)
{
    struct shadow *shadow = &shadows[node->id];
    EXPECT(node->kind == shadow->kind && (!shadow->address || node == shadow->address));
    EXPECT(!shadow->hash || tracegc_hash(heap, (tracegc_value)node) == shadow->hash);
    for (size_t index = 0; index < edge_count(shadow); index++) {
        if (shadow->kind != NODE_STRONG && !node->at[shadow->kind == NODE_WEAK ? index : 0])
            shadow->at[index] = id_of(node->at[index]);
        EXPECT(id_of(node->at[index]) == shadow->at[index]);
    }
}

/* One that the thread made and that is still alive, or NULL. */
static struct node *own_object(struct mutator *self)
{
    uint32_t count = self->next_id - self->first_id;
    for (int attempt = 0; count && attempt < 10; attempt++) {
        struct node *node = self->directory[count - 1 - below(self, below(self, count) + 1)];
        if (node) {
            compare(node);
            return node;
        }
    }
    return NULL;
}

static struct node *any_object(struct mutator *self)
{
    return below(self, 3) ? own_object(self)
                          : __atomic_load_n(&posts[below(self, POSTS)], __ATOMIC_ACQUIRE);
}

static void finalize(struct tracegc_heap *owner, tracegc_value value, void *shadow)
{
    const struct node *node = (struct node *)value;
    EXPECT(owner == heap && shadow == &shadows[node->id] && !shadows[node->id].pins);
    compare(node);
    EXPECT(shadows[node->id].finalized++ == 0);
}

static void allocate(struct mutator *self)
{
    uint32_t id = self->next_id;
    struct shadow *shadow = &shadows[id];
    shadow->kind = below(self, 2) ? NODE_STRONG : below(self, 4);
    shadow->fixed = !below(self, 10);
    size_t count = EDGES + (below(self, 200) ? below(self, 100) : LARGE_COUNT);
    struct node *node = (shadow->fixed ? node_new_fixed : node_new)(shadow->kind, count, id);
    shadow->address = shadow->fixed ? node : NULL;
    for (size_t index = 0; index < edge_count(shadow); index++)
        shadow->at[index] = id_of(node->at[index] = any_object(self));
    self->directory[self->next_id++ - self->first_id] = node;
    if (below(self, 2))
        self->held[below(self, HELD)] = node;
    shadow->finalizable = !below(self, 8);
    if (shadow->finalizable)
        EXPECT(tracegc_set_finalizer(heap, (tracegc_value)node, finalize, shadow) &&
               tracegc_set_external(heap, (tracegc_value)node, 100));
}

static void pin_or_unpin(struct mutator *self, struct node *node)
{
    struct shadow *shadow = &shadows[node->id];
    if (!shadow->pins || !below(self, 3)) {
        EXPECT(tracegc_pin(heap, (tracegc_value)node));
        shadow->pins++;
        shadow->address = node;
        /* As around a foreign call. */
        tracegc_step_out(heap);
        EXPECT(&shadows[node->id] == shadow);
        tracegc_step_in(heap);
    }
    if (below(self, 4)) {
        tracegc_unpin(heap, (tracegc_value)node);
        shadow->address = --shadow->pins || shadow->fixed ? node : NULL;
    }
}

/* An ephemeron's key never changes alone, which could bring a finalized value back. */
static void relink(struct mutator *self, struct node *node)
{
    struct shadow *shadow = &shadows[node->id];
    for (size_t index = below(self, edge_count(shadow)); index < edge_count(shadow); index++) {
        struct node *target = any_object(self);
        shadow->at[index] = id_of(target);
        node_set(node, index, target);
    }
}

static void step(struct mutator *self)
{
    uint32_t choice = below(self, 1000);
    struct node *node = own_object(self);
    struct shadow *shadow = &shadows[id_of(node)];
    if (choice < 500 || !node) {
        allocate(self);
    } else if (choice < 750 && edge_count(shadow)) {
        relink(self, node);
    } else if (choice < 850) {
        __atomic_store_n(&posts[below(self, POSTS)], node, __ATOMIC_RELEASE);
    } else if (choice < 900) {
        pin_or_unpin(self, node);
    } else if (choice < 930) {
        shadow->hash = tracegc_hash(heap, (tracegc_value)node);
    } else if (choice < 960) {
        tracegc_run_finalizers(heap);
    } else if (choice < 995) {
        tracegc_safepoint(heap);
    } else if (choice < 998) {
        tracegc_heap_collect_young(heap);
    } else {
        EXPECT(!self->tree || node_expect_tree(self->tree, TREE_DEPTH));
        self->tree = node_tree(TREE_DEPTH);
    }
}

static void meet(void)
{
    tracegc_step_out(heap);
    pthread_barrier_wait(&barrier);
    tracegc_step_in(heap);
}

static void *mutate(void *data)
{
    struct mutator *self = data;
    heap = tracegc_thread_attach(first, visit_roots, self);
    EXPECT(heap);
    self->tree = node_tree(TREE_DEPTH);
    for (int round = 0; round < ROUNDS; round++) {
        for (int count = 0; count < STEPS; count++)
            step(self);
        meet();
        meet();
    }
    tracegc_thread_detach(heap);
    return NULL;
}

static void close_over(void)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (const struct shadow *shadow = shadows + IDS; --shadow > shadows;) {
            bool holds = shadow->kind == NODE_STRONG ||
                         (shadow->kind == NODE_EPHEMERON && shadows[shadow->at[0]].kept);
            for (size_t index = 0; shadow->kept && holds && index < edge_count(shadow); index++) {
                changed |= !shadows[shadow->at[index]].kept;
                shadows[shadow->at[index]].kept = true;
            }
        }
    }
}

static void judge_a_collection(void)
{
    tracegc_run_finalizers(heap);
    for (uint32_t id = 0; id < IDS; id++) {
        shadows[id].kept = !id || shadows[id].pins;
        if (id && listed(id))
            compare(listed(id));
    }
    for (size_t index = 0; index < THREADS * HELD; index++)
        shadows[id_of(mutators[index / HELD].held[index % HELD])].kept = true;
    for (size_t index = 0; index < POSTS; index++)
        shadows[id_of(posts[index])].kept = true;
    close_over();

    heap_collect();
    tracegc_run_finalizers(heap);
    for (uint32_t id = 1; id < IDS; id++) {
        const struct shadow *shadow = &shadows[id];
        EXPECT(shadow->kept == (listed(id) != NULL));
        EXPECT(shadow->finalized == (shadow->finalizable && !shadow->kept));
        if (shadow->kept)
            compare(listed(id));
    }
}

START_TEST(threads_pins_weak_slots_and_finalizers_agree_with_the_model)
{
    /* In an order that gives a few runs much variety, and 16 runs every configuration. */
    int configuration = ((IN_PLACE | GENERATIONS) + 5 * _i) % CONFIGURATIONS;
    unsigned debug =
        _i % 5 != 3 ? TRACEGC_DEBUG_POISON : TRACEGC_DEBUG_PROTECT | TRACEGC_DEBUG_VERIFY;
    heap_open_with(configuration, (struct tracegc_heap_options){
                                      .nursery_bytes = configuration & GENERATIONS ? 256 << 10 : 0,
                                      .ratio = 1.2,
                                      .workers = 3,
                                      .debug = debug});
    first = heap;
    EXPECT(tracegc_heap_add_roots(heap, posts, POSTS));
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (unsigned index = 0; index < THREADS; index++) {
        struct mutator *mutator = &mutators[index];
        mutator->seed = _i * THREADS + index;
        mutator->first_id = mutator->next_id = 1 + index * IDS_EACH;
        EXPECT(!pthread_create(&mutator->thread, NULL, mutate, mutator));
    }
    for (int round = 0; round < ROUNDS; round++) {
        meet();
        judge_a_collection();
        meet();
    }
    for (unsigned index = 0; index < THREADS; index++)
        pthread_join(mutators[index].thread, NULL);
    for (uint32_t id = 1; id < IDS; id++)
        shadows[id].pins = 0;
    tracegc_heap_destroy(heap);
    for (uint32_t id = 1; id < IDS; id++)
        EXPECT(shadows[id].finalized == shadows[id].finalizable);
}
END_TEST

/* SEEDS in the environment gives the number of runs. */
void add_shared_random_tests(TCase *tests)
{
    const char *seeds = getenv("SEEDS");
    tcase_add_loop_test(tests, threads_pins_weak_slots_and_finalizers_agree_with_the_model, 0,
                        seeds && *seeds ? (int)strtol(seeds, NULL, 10) : 8);
}
