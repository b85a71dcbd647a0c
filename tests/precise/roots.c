#include <setjmp.h>

#include "tests/precise/nodes.h"

static void expect_live_nodes(size_t count)
{
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, count * node_bytes(0));
}

START_TEST(a_local_is_a_root_until_its_block_ends)
{
    heap_open(_i);
    struct node *outer = node_new(NODE_STRONG, 0, 1), *before = outer;
    TRACEGC_ROOTS(heap, &outer);
    {
        struct node *inner = node_new(NODE_STRONG, 0, 2);
        TRACEGC_ROOTS(heap, &inner);
        expect_live_nodes(2);
        ck_assert(outer != before || (_i & (IN_PLACE | GENERATIONS)) == IN_PLACE);
        ck_assert_uint_eq(inner->id, 2);
    }
    expect_live_nodes(1);
    ck_assert_uint_eq(outer->id, 1);
}
END_TEST

START_TEST(a_slot_may_be_a_root_twice)
{
    heap_open(_i);
    struct node *node = node_new(NODE_STRONG, 0, 1);
    TRACEGC_ROOTS(heap, &node, &node);
    ck_assert(tracegc_heap_add_roots(heap, &node, 1));
    expect_live_nodes(1);
    ck_assert_uint_eq(node->id, 1);
}
END_TEST

START_TEST(globals_are_roots_until_they_are_removed)
{
    enum { COUNT = 100 };
    static struct node *singles[COUNT], *range[3];
    heap_open(_i);
    for (uint32_t id = 0; id < COUNT; id++) {
        singles[id] = node_new(NODE_STRONG, 0, id);
        EXPECT(tracegc_heap_add_roots(heap, &singles[id], 1));
    }
    for (uint32_t id = 0; id < 3; id++)
        range[id] = node_new(NODE_STRONG, 0, id);
    ck_assert(tracegc_heap_add_roots(heap, range, 3));
    expect_live_nodes(COUNT + 3);

    ck_assert(tracegc_heap_add_roots(heap, range, 2));
    for (size_t id = 0; id < COUNT; id += 2)
        tracegc_heap_remove_roots(heap, &singles[id]);
    expect_live_nodes(COUNT / 2 + 2);
    for (size_t id = 1; id < COUNT; id += 2)
        EXPECT(singles[id]->id == id);
    ck_assert_uint_eq(range[1]->id, 1);
}
END_TEST

struct machine {
    struct node *registers[8];
    size_t top;
};

static void visit_machine(struct tracegc_tracer *tracer, void *data)
{
    struct machine *machine = data;
    for (size_t index = 0; index < machine->top; index++)
        tracegc_visit(tracer, &machine->registers[index]);
}

START_TEST(the_callback_decides_anew_in_each_collection)
{
    struct machine machine = {0};
    heap_open_with(_i, (struct tracegc_heap_options){visit_machine, .roots_data = &machine});
    for (; machine.top < 8; machine.top++)
        machine.registers[machine.top] = node_new(NODE_STRONG, 0, machine.top);
    expect_live_nodes(8);
    machine.top = 3;
    expect_live_nodes(3);
    ck_assert_uint_eq(machine.registers[2]->id, 2);
}
END_TEST

static jmp_buf landing;

static void descend(uint32_t depth)
{
    struct node *node = node_new(NODE_STRONG, 0, depth);
    TRACEGC_ROOTS(heap, &node);
    if (depth > 1)
        descend(depth - 1);
    if (depth == 1) {
        expect_live_nodes(11);
        longjmp(landing, 1);
    }
}

START_TEST(roots_survive_longjmp)
{
    heap_open(_i);
    struct node *volatile kept = node_new(NODE_STRONG, 0, 99);
    TRACEGC_ROOTS(heap, &kept);
    struct tracegc_scope *saved = tracegc_scope_save(heap);
    if (!setjmp(landing))
        descend(10);
    tracegc_scope_restore(heap, saved);
    expect_live_nodes(1);
    ck_assert_uint_eq(kept->id, 99);
}
END_TEST

void add_root_tests(TCase *tests)
{
    const TTest *all[] = {a_local_is_a_root_until_its_block_ends,
                          a_slot_may_be_a_root_twice,
                          globals_are_roots_until_they_are_removed,
                          the_callback_decides_anew_in_each_collection,
                          roots_survive_longjmp,
                          NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
}
