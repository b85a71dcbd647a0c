/* Seeded random programs, run on the heap and on a plain array that a naive marker judges. The
 * directory refers weakly to every object, so it shows exactly which ones a collection kept. */
#include <stdlib.h>

#include "tests/precise/nodes.h"

enum { IDS = 1500, STEPS = 6000, ROOTS = 12, EDGES = 5, SEEDS = 6 };

/* Id 0 is NULL. */
static struct shadow {
    size_t count;
    const struct node *pinned_at, *fixed_at;
    uint64_t hash;
    enum node_kind kind;
    uint32_t at[EDGES];
    unsigned pins;
    bool marked;
} shadows[IDS];

static struct node *directory[IDS], *roots[ROOTS];
static uint32_t root_ids[ROOTS];
static unsigned seed, fault_period;

static uint32_t below(size_t bound)
{
    return (unsigned)rand_r(&seed) % bound;
}

static void visit_roots(struct tracegc_tracer *tracer, void *data)
{
    (void)data;
    for (size_t id = 0; id < IDS; id++)
        tracegc_visit_weak(tracer, &directory[id]);
    for (size_t index = 0; index < ROOTS; index++)
        tracegc_visit(tracer, &roots[index]);
}

static size_t edge_count(const struct shadow *shadow)
{
    return shadow->kind == NODE_BYTES ? 0 : (shadow->count < EDGES ? shadow->count : EDGES);
}

static uintptr_t filling(uint32_t id, size_t index)
{
    return id * 0x9e3779b97f4a7c15 + index;
}

static void compare_object(uint32_t id)
{
    struct shadow *shadow = &shadows[id];
    const struct node *node = directory[id];
    EXPECT(node->id == id && node->kind == shadow->kind && node->count == shadow->count);
    EXPECT(!shadow->pins || node == shadow->pinned_at);
    EXPECT(!shadow->fixed_at || node == shadow->fixed_at);
    EXPECT(!shadow->hash || tracegc_hash(heap, (tracegc_value)node) == shadow->hash);
    if (shadow->kind == NODE_EPHEMERON && shadow->at[0] && !directory[shadow->at[0]])
        shadow->at[0] = shadow->at[1] = 0;
    for (size_t index = 0; index < edge_count(shadow); index++) {
        if (shadow->kind == NODE_WEAK && !directory[shadow->at[index]])
            shadow->at[index] = 0;
        EXPECT(node->at[index] == directory[shadow->at[index]]);
        EXPECT(!shadow->at[index] || node->at[index]);
    }
    for (size_t index = 0; shadow->kind == NODE_BYTES && index < shadow->count; index++)
        EXPECT((uintptr_t)node->at[index] == filling(id, index));
}

/* Shape and contents. Also tells the shadows which weak slots were cleared. */
static void compare_all(void)
{
    for (uint32_t id = 1; id < IDS; id++) {
        EXPECT(directory[id] || !shadows[id].pins);
        if (directory[id])
            compare_object(id);
    }
    for (size_t index = 0; index < ROOTS; index++)
        EXPECT(roots[index] == directory[root_ids[index]] && (roots[index] || !root_ids[index]));
}

static bool mark(uint32_t id)
{
    bool fresh = !shadows[id].marked;
    shadows[id].marked = true;
    return fresh;
}

static void mark_naively(void)
{
    for (uint32_t id = 0; id < IDS; id++)
        shadows[id].marked = !id || shadows[id].pins;
    for (size_t index = 0; index < ROOTS; index++)
        mark(root_ids[index]);
    for (bool changed = true; changed;) {
        changed = false;
        for (const struct shadow *shadow = shadows; shadow < shadows + IDS; shadow++) {
            bool holds = shadow->kind == NODE_STRONG ||
                         (shadow->kind == NODE_EPHEMERON && shadows[shadow->at[0]].marked);
            for (size_t index = 0; shadow->marked && holds && index < edge_count(shadow); index++)
                changed |= mark(shadow->at[index]);
        }
    }
}

static void collect_exactly(void)
{
    faults_inject(0);
    heap_expect_sound();
    mark_naively();
    heap_collect();
    for (uint32_t id = 1; id < IDS; id++)
        EXPECT(shadows[id].marked == (directory[id] != NULL));
    faults_inject(fault_period);
}

/* Now and then 0. */
static uint32_t any_object(void)
{
    for (int attempt = 0; attempt < 20; attempt++) {
        uint32_t id = below(IDS);
        if (directory[id])
            return id;
    }
    return 0;
}

static void link_to(uint32_t target)
{
    uint32_t id = any_object();
    size_t edges = edge_count(&shadows[id]), index = below(edges ? edges : ROOTS);
    if (edges) {
        shadows[id].at[index] = target;
        node_set(directory[id], index, directory[target]);
    } else if (!id || !below(8)) {
        root_ids[index] = target;
        roots[index] = directory[target];
    }
}

static uint64_t collections(void)
{
    return heap_stats().full_collections + heap_stats().young_collections;
}

static void allocate(void)
{
    uint32_t id = 1 + below(IDS - 1);
    if (directory[id])
        return;
    enum node_kind kind = below(2) ? NODE_STRONG : below(4);
    size_t count = below(100) ? below(below(8) ? EDGES + 1 : 300) : LARGE_COUNT - 2 + below(4);
    struct shadow shadow = {.kind = kind, .count = kind == NODE_EPHEMERON ? 2 : count};
    uint64_t before = collections();
    bool fixed = !below(20);
    struct node *node =
        (fixed ? tracegc_new_fixed : tracegc_new)(heap, 0, node_bytes(shadow.count));
    if (collections() != before)
        compare_all();
    if (!node)
        return;
    *node = (struct node){kind, shadow.count, id};
    shadow.fixed_at = fixed ? node : NULL;
    for (size_t index = 0; index < edge_count(&shadow); index++) {
        shadow.at[index] = any_object();
        node->at[index] = directory[shadow.at[index]];
    }
    for (size_t index = 0; kind == NODE_BYTES && index < count; index++)
        node->at[index] = (struct node *)filling(id, index);
    shadows[id] = shadow;
    directory[id] = node;
    link_to(id);
}

static void pin_or_unpin(void)
{
    uint32_t id = any_object();
    if (below(2) && id && tracegc_pin(heap, (tracegc_value)directory[id])) {
        shadows[id].pins++;
        shadows[id].pinned_at = directory[id];
        return;
    }
    while (id < IDS && !shadows[id].pins)
        id++;
    if (id < IDS) {
        shadows[id].pins--;
        tracegc_unpin(heap, (tracegc_value)directory[id]);
    }
}

static void step(void)
{
    uint32_t choice = below(1000), id = any_object();
    if (choice < 600) {
        allocate();
    } else if (choice < 950) {
        link_to(id);
    } else if (choice < 980) {
        shadows[id].hash = id ? tracegc_hash(heap, (tracegc_value)directory[id]) : 0;
    } else if (choice < 995) {
        pin_or_unpin();
    } else if (choice < 998) {
        EXPECT(tracegc_heap_collect_young(heap));
        compare_all();
    } else {
        collect_exactly();
        compare_all();
    }
}

START_TEST(the_heap_keeps_what_naive_marking_keeps_with_its_shape_and_contents)
{
    const unsigned debug[] = {TRACEGC_DEBUG_POISON, TRACEGC_DEBUG_PROTECT | TRACEGC_DEBUG_VERIFY,
                              0};
    int round = _i / CONFIGURATIONS * 2 + _i % 2;
    seed = (unsigned)_i;
    heap_open_with(_i % CONFIGURATIONS,
                   (struct tracegc_heap_options){.visit_roots = visit_roots,
                                                 .min_bytes = 4096,
                                                 .ratio = 1.2,
                                                 .limit_bytes = round % 4 == 2 ? 512 << 10 : 0,
                                                 .debug = debug[round % 3]});
    fault_period = round % 4 == 3 ? 5 : 0;
    faults_inject(fault_period);
    for (int count = 0; count < STEPS; count++)
        step();
    fault_period = 0;
    collect_exactly();
    compare_all();
    ck_assert_uint_gt(heap_stats().copied_bytes, _i & IN_PLACE ? 3000 : 30000);
    tracegc_heap_destroy(heap);
}
END_TEST

void add_random_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_heap_keeps_what_naive_marking_keeps_with_its_shape_and_contents,
                        0, CONFIGURATIONS * SEEDS);
}
