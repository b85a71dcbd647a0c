/* The marker on seeded random graphs, against the verifier and against the graph as it was built.
 */
#include "collector/mark/verifier.h"
#include "collector/mark/worker.h"
#include "collector/marking.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

#include <string.h>

enum { MOST_NODES = 20000, MOST_EDGES = 3 };

static struct node {
    char *block;
    size_t bytes, edge_count;
    struct node *edges[MOST_EDGES];
    bool reachable;
} nodes[MOST_NODES];
static size_t node_count;

static struct marks *const marks = &fake.collector.marks;
static struct marker *const marker = &fake.collector.marker;

/* Interior, tagged, unaligned or mangled, somewhere in its own part of the block. */
static void add_edge(struct node *from, struct node *to, uint64_t *seed)
{
    size_t part = align_down(from->bytes / MOST_EDGES, 8);
    size_t at = from->edge_count * part + fake_random(seed) % (part - 7);
    uintptr_t word = (uintptr_t)to->block + fake_random(seed) % (to->bytes + 1);
    uint64_t style = fake_random(seed);
    if (style % 8 == 0) {
        word = mangling_apply(mangling_of_glibc(), word);
        at = align_down(at, 8);
    } else if (style % 8 == 1) {
        word |= style >> FILTER_ADDRESS_BITS << FILTER_ADDRESS_BITS;
    }
    memcpy(from->block + at, &word, sizeof word);
    from->edges[from->edge_count++] = to;
}

static void note_reachable(void)
{
    static struct node *queue[MOST_NODES];
    size_t count = 0;
    for (; count < FAKE_ROOTS / 4; count++) {
        fake.roots[count] = nodes[count].block;
        (queue[count] = &nodes[count])->reachable = true;
    }
    for (size_t done = 0; done < count; done++) {
        for (size_t i = 0; i < queue[done]->edge_count; i++) {
            struct node *next = queue[done]->edges[i];
            if (!next->reachable)
                (queue[count++] = next)->reachable = true;
        }
    }
}

/* Such nodes have one size, and point to their neighbours. */
static bool is_in_a_row(size_t index)
{
    return index / 100 % 3 == 0;
}

static void build_graph(size_t count, uint64_t seed)
{
    node_count = count;
    for (struct node *node = nodes; node < nodes + count; node++) {
        uint64_t choice = fake_random(&seed) % 1000;
        node->bytes = 24 + fake_random(&seed) % (choice < 2 ? MIB : choice < 50 ? 6000 : 200);
        if (is_in_a_row((size_t)(node - nodes)))
            node->bytes = 40;
        node->block = fake_allocate(node->bytes);
    }
    for (size_t from = 0; from < count; from++) {
        for (uint64_t i = fake_random(&seed) % (MOST_EDGES + 1); i > 0; i--) {
            size_t near = from + count + fake_random(&seed) % 5 - 2;
            size_t to = is_in_a_row(from) && i > 1 ? near : fake_random(&seed);
            add_edge(&nodes[from], &nodes[to % count], &seed);
        }
    }
    note_reachable();
    marking_begin(&fake.collector, MARKS_PRIVATE);
    marking_whiten(&fake.collector);
    collector_each_root(&fake.collector, ROOTS_ALL, marking_add_root, &fake.collector);
}

static bool is_white(const struct node *node)
{
    return marks_is_white(marks, (uintptr_t)node->block);
}

static void use_vectors_up_to(enum arch_vectors widest)
{
    marker->vectors = widest < marker->vectors ? widest : marker->vectors;
}

START_TEST(parallel_marker_agrees_with_the_naive_one)
{
    build_graph(MOST_NODES, (uint64_t)_i);
    use_vectors_up_to(_i % 3);
    ck_assert(marker_drain(marker, 1 + (unsigned)_i / 3, OS_NO_DEADLINE));

    struct verifier verifier;
    verifier_begin(&verifier, &fake.heap, &fake.world);
    collector_each_root(&fake.collector, ROOTS_ALL, verifier_add_root, &verifier);
    ck_assert_uint_eq(verifier_find_lost(&verifier, marks), 0);
    size_t marked = 0;
    for (const struct node *node = nodes; node < nodes + node_count; node++) {
        if (node->reachable && is_white(node))
            ck_abort_msg("node %zd is reachable and white", node - nodes);
        marked += !is_white(node);
    }
    ck_assert_uint_eq(marked, verifier.reached.count);
    ck_assert(marked > node_count / 10 && marked < node_count / 10 * 9);
}
END_TEST

static bool is_grey(const struct node *node)
{
    struct range block = {(uintptr_t)node->block, (uintptr_t)node->block + node->bytes};
    if (state_load(marks_find(marks, block.start)) == MARK_WAITING)
        return true;
    for (size_t kind = 0; kind < GREY_SPANS; kind++) {
        for (size_t i = 0; i < marker->pool.lists[kind].count; i++) {
            struct grey grey = marker->pool.lists[kind].items[i];
            if (range_bytes(
                    range_overlap(block, (struct range){grey.start, grey.start + grey.bytes})))
                return true;
        }
    }
    return false;
}

START_TEST(no_black_block_points_to_a_white_one_after_any_step)
{
    build_graph(2000, (uint64_t)_i);
    size_t steps = 0;
    for (; marker_step(marker, 1); steps++)
        for (const struct node *node = nodes; node < nodes + node_count; node++)
            for (size_t i = 0; i < node->edge_count; i++)
                if (!is_white(node) && is_white(node->edges[i]) && !is_grey(node))
                    ck_abort_msg("after step %zu, node %zd", steps, node - nodes);
    ck_assert_uint_gt(steps, 10);
}
END_TEST

START_TEST(verifier_finds_a_block_that_the_marker_missed)
{
    build_graph(1000, 1);
    ck_assert(marker_drain(marker, 1, OS_NO_DEADLINE));
    state_store(marks_find(marks, (uintptr_t)nodes[3].block), MARK_WHITE);
    fake.collector.verify = true;
    marking_finish(&fake.collector, ROOTS_ALL);
    ck_assert_uint_eq(marks->summary->missed, (uintptr_t)nodes[3].block);
}
END_TEST

START_TEST(pointer_is_found_at_every_offset_of_a_block)
{
    /* Around the cuts between slices, and between the pieces of a large block. */
    static const size_t sizes[] = {3 * SLICE_BYTES, 256 * KIB + 100};
    size_t bytes = sizes[_i];
    char *holder = fake.roots[0] = fake_allocate(bytes);
    for (size_t at = bytes - (_i ? 200 : bytes); at + sizeof(void *) <= bytes; at++) {
        void *target = fake_allocate(8);
        memcpy(holder + at, &target, sizeof target);
        if (fake_collect(MARKING_STOP, 1).swept.blocks)
            ck_abort_msg("missed at offset %zu", at);
        memset(holder + at, 0, sizeof target);
        fake_free(target);
    }
}
END_TEST

START_TEST(every_width_of_vector_finds_a_pointer_at_every_offset)
{
    size_t bytes = (size_t[]){15, 47, 200}[_i / 3];
    char *holder = fake_allocate(bytes);
    for (size_t at = 0; at + sizeof(void *) <= bytes; at++) {
        void *target = fake_allocate(8);
        memcpy((char *)memset(holder, 0, bytes) + at, &target, sizeof target);
        marking_begin(&fake.collector, MARKS_PRIVATE);
        marking_whiten(&fake.collector);
        use_vectors_up_to(_i % 3);
        marker_add_pointer(marker, (uintptr_t)holder);
        ck_assert(marker_drain(marker, 1, OS_NO_DEADLINE));
        ck_assert_msg(!marks_is_white(marks, (uintptr_t)target), "missed at offset %zu", at);
        marking_end(&fake.collector);
    }
}
END_TEST

static void note_candidate(void *found, uintptr_t address, size_t offset)
{
    (void)offset;
    *(uintptr_t *)found = address;
}

START_TEST(filter_covers_a_heap_of_any_size)
{
    uint64_t seed = 5;
    for (int i = 0; i < 10000; i++) {
        uintptr_t base = ((uintptr_t)0x17f8 << 32) + fake_random(&seed) % (2 * GIB), found = 0;
        size_t bytes = 1 + (fake_random(&seed) >> (20 + i % 24));
        uintptr_t address = base + fake_random(&seed) % bytes;
        struct filter filter = filter_for((struct range){base, base + bytes});
        filter_each(&filter, &address, sizeof address, note_candidate, &found);
        if (found != address || (uint16_t)((address >> 32 & filter.odd.mask) ^ filter.odd.pattern))
            ck_abort_msg("%#lx in a heap of %zu bytes", address, bytes);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("marker");
    TCase *tests = tcase_create("marker");
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    tcase_add_loop_test(tests, parallel_marker_agrees_with_the_naive_one, 0, 9);
    tcase_add_loop_test(tests, no_black_block_points_to_a_white_one_after_any_step, 0, 3);
    tcase_add_test(tests, verifier_finds_a_block_that_the_marker_missed);
    tcase_add_loop_test(tests, pointer_is_found_at_every_offset_of_a_block, 0, 2);
    tcase_add_loop_test(tests, every_width_of_vector_finds_a_pointer_at_every_offset, 0, 9);
    tcase_add_test(tests, filter_covers_a_heap_of_any_size);
    suite_add_tcase(suite, tests);

    TCase *threads = tcase_create("threads");
    tcase_add_checked_fixture(threads, fake_setup, NULL);
    tcase_add_loop_test(threads, parallel_marker_agrees_with_the_naive_one, 9, 12);
    suite_add_tcase(suite, threads);
    return suite;
}
