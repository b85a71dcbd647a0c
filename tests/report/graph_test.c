/* The graph algorithms against their definitions, on seeded random graphs, and the folding. */
#include <stdlib.h>
#include <string.h>

#include "report/analysis/dominators.h"
#include "report/analysis/fates.h"
#include "report/analysis/growth.h"
#include "report/analysis/paths.h"
#include "report/support/text.h"
#include "tests/report/suites.h"

enum { MAX_BLOCKS = 40, GLOBALS = 3, MAX_NODES = MAX_BLOCKS + GLOBALS, GRAPHS = 1500 };

struct model {
    struct snapshot snapshot;
    struct graph graph;
    uint64_t successors[MAX_NODES]; /* sets of nodes, as bits */
    uint64_t holders;
};

static uint64_t bit(uint32_t node)
{
    return (uint64_t)1 << node;
}

static void make_model(struct model *model, uint64_t seed)
{
    uint64_t blocks = 1 + sketch_random(&seed, MAX_BLOCKS);
    uint64_t most_edges = 2 + sketch_random(&seed, 4);
    struct sketch *sketch = sketch_start(1);
    for (uint64_t block = 0; block < blocks; block++) {
        sketch_block(sketch, block, 1 + block, 0);
        for (uint64_t edges = sketch_random(&seed, most_edges); edges > 0; edges--)
            sketch_edge(sketch, sketch_random(&seed, blocks));
    }
    for (uint64_t global = 0; global < GLOBALS; global++) {
        sketch_name_global(sketch, global, text_number(global));
        for (uint64_t roots = sketch_random(&seed, 3); roots > 0; roots--)
            sketch_global_root(sketch, global, sketch_random(&seed, blocks));
    }
    *model = (struct model){0};
    read_sketch(sketch, &model->snapshot, &model->graph);
    for (uint32_t node = 0; node < model->graph.node_count; node++) {
        model->holders |= node >= blocks ? bit(node) : 0;
        GRAPH_EACH_EDGE(edge, &model->graph, node)
        model->successors[node] |= bit(model->graph.targets.items[edge]);
    }
}

static void free_model(struct model *model)
{
    graph_free(&model->graph);
    snapshot_free(&model->snapshot);
}

static uint64_t one_step(const struct model *model, uint64_t from)
{
    uint64_t reached = from;
    for (uint32_t node = 0; node < MAX_NODES; node++)
        reached |= from & bit(node) ? model->successors[node] : 0;
    return reached;
}

static uint64_t reach(const struct model *model, uint64_t from, uint64_t avoided)
{
    uint64_t reached = from & ~avoided;
    for (uint64_t before = 0; reached != before;) {
        before = reached;
        reached = one_step(model, reached) & ~avoided;
    }
    return reached;
}

START_TEST(dominators_are_the_nodes_whose_removal_cuts_a_block_off)
{
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        struct model model;
        make_model(&model, seed);
        struct dominators found;
        dominators_find(&found, &model.graph);
        uint64_t dominated[MAX_NODES] = {0};
        for (uint32_t rank = 1; rank < found.count; rank++)
            for (uint32_t above = rank; above != 0; above = dominators_above(&found, above))
                dominated[found.nodes[above]] |= bit(found.nodes[rank]);

        uint64_t reachable = reach(&model, model.holders, 0);
        bool same = true;
        for (uint32_t node = 0; node < model.graph.node_count; node++)
            same &= dominated[node] == (reachable & ~reach(&model, model.holders, bit(node)));
        ck_assert_msg(same, "seed %d", (int)seed);
        dominators_free(&found);
        free_model(&model);
    }
}

START_TEST(a_shared_block_is_reached_by_both_holders_that_are_named_for_it)
{
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        struct model model;
        make_model(&model, seed);
        struct dominators found;
        dominators_find(&found, &model.graph);
        uint32_t blocks = model.graph.block_count, holder = 0;
        for (uint32_t rank = 1; rank < found.count; rank++) {
            uint32_t node = found.nodes[rank], holders = 0;
            holder = node >= blocks ? node : holder;
            if (node >= blocks || dominators_above(&found, rank) != 0)
                continue;
            for (uint32_t other = blocks; other < model.graph.node_count; other++)
                holders += (reach(&model, bit(other), 0) & bit(node)) != 0;
            struct sharing sharing = dominators_sharing(&found, rank);
            uint32_t sharer = blocks + sharing.holder->index;
            bool both = reach(&model, bit(holder), 0) & reach(&model, bit(sharer), 0) & bit(node);
            ck_assert_msg(both && sharer != holder && holders >= 2U + sharing.with_more, "seed %d",
                          (int)seed);
        }
        dominators_free(&found);
        free_model(&model);
    }
}

START_TEST(heads_reach_all_that_is_lost_and_never_each_other)
{
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        struct model model;
        make_model(&model, seed);
        struct fates fates;
        fates_find(&fates, &model.graph, NULL, NULL);
        uint64_t reachable = reach(&model, model.holders, 0);
        uint64_t with_fate[FATE_INDIRECT + 1] = {0};
        for (uint32_t block = 0; block < model.graph.block_count; block++)
            with_fate[fates.of_block[block]] |= bit(block);
        uint64_t heads = with_fate[FATE_HEAD];
        bool right = with_fate[FATE_REACHABLE] == (reachable & ~model.holders) &&
                     with_fate[FATE_UNKNOWN] == 0 &&
                     reach(&model, heads, reachable) == (heads | with_fate[FATE_INDIRECT]);
        for (size_t i = 0; i < fates.heads.count; i++) {
            const struct lost_head *head = &fates.heads.items[i];
            uint64_t beyond = reach(&model, model.successors[head->block], 0);
            right &= (beyond & heads) == (head->in_cycle ? bit(head->block) : 0);
        }
        ck_assert_msg(right, "seed %d", (int)seed);
        fates_free(&fates);
        free_model(&model);
    }
}

START_TEST(paths_are_real_and_shortest)
{
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        struct model model;
        make_model(&model, seed);
        struct paths paths;
        paths_find(&paths, &model.graph, (bool[MAX_BLOCKS]){true}, 1);
        uint64_t distance = 0;
        for (uint64_t near = model.holders; !(near & bit(0)) && distance < MAX_NODES; distance++)
            near = one_step(&model, near);
        ck_assert_uint_eq(paths.found.count, distance < MAX_NODES);
        for (const struct path *path = paths.found.items; path && path == paths.found.items;
             path++) {
            ck_assert_uint_eq(path->length, distance);
            uint32_t node = model.graph.block_count + path->holder->index;
            for (size_t i = 0; i < path->step_count && path->step_count == distance; i++) {
                uint32_t next = graph_find_block(&model.graph, path->steps[i].address);
                ck_assert(model.successors[node] & bit(next));
                node = next;
            }
        }
        free(paths.found.items);
        free_model(&model);
    }
}

/* A list of 48-byte nodes held by the global `cache`, each followed by its 100-byte value. */
static struct sketch *sketch_cache(uint64_t nodes)
{
    struct sketch *sketch = sketch_start(1 << 20);
    for (uint64_t node = 0; node < nodes; node++) {
        sketch_block(sketch, 2 * node, 48, 0);
        sketch_edge(sketch, 2 * node + 1);
        sketch_edge(sketch, 2 * node + 2);
        sketch_block(sketch, 2 * node + 1, 100, 0);
    }
    sketch_name_global(sketch, 0, "cache");
    sketch_global_root(sketch, 0, 0);
    return sketch;
}

static const struct row *top_of(struct sketch *sketch, struct findings *findings)
{
    *findings = (struct findings){.want_retention = true};
    add_sketch(sketch, findings);
    return findings->processes.items[0].retention.top;
}

START_TEST(a_long_list_folds_into_one_row_and_its_values_into_another)
{
    struct findings findings;
    const struct row *holder = top_of(sketch_cache(200000), &findings)->children.items[0];
    ck_assert_str_eq(holder->name, "global cache in shop");
    ck_assert_uint_eq(holder->retained.bytes, 200000 * 148);
    ck_assert_uint_eq(holder->children.count, 1);
    const struct row *list = holder->children.items[0];
    ck_assert_str_eq(retention_label(list), "200,000 blocks of 48 B");
    ck_assert_uint_eq(list->children.count, 1);
    ck_assert_str_eq(retention_label(list->children.items[0]), "200,000 blocks of 100 B");
    findings_free(&findings);
}

START_TEST(a_word_in_a_stack_takes_nothing_from_a_global)
{
    struct sketch *sketch = sketch_cache(10);
    sketch_stack_root(sketch, 2);
    struct findings findings;
    const struct row *top = top_of(sketch, &findings);
    ck_assert_uint_eq(top->children.count, 1);
    ck_assert_uint_eq(top->children.items[0]->retained.blocks, 20);
    findings_free(&findings);
}

START_TEST(what_two_globals_reach_is_shared_and_names_both)
{
    struct sketch *sketch = sketch_cache(10);
    sketch_name_global(sketch, 1, "cursor");
    sketch_global_root(sketch, 1, 2);
    struct findings findings;
    const struct row *top = top_of(sketch, &findings);
    ck_assert_uint_eq(top->children.count, 2);
    ck_assert_int_eq(top->children.items[0]->kind, ROW_SHARED);
    ck_assert_uint_eq(top->children.items[0]->retained.blocks, 18);
    ck_assert_ptr_nonnull(strstr(top->children.items[0]->name, "global cache"));
    ck_assert_ptr_nonnull(strstr(top->children.items[0]->name, "global cursor"));
    ck_assert_uint_eq(top->children.items[1]->retained.blocks, 2);
    findings_free(&findings);
}

START_TEST(growth_is_credited_to_the_holder_and_split_by_kind_of_block)
{
    struct growth growth = {0};
    for (int age = AGE_OLD; age < AGE_COUNT; age++) {
        struct snapshot snapshot;
        struct graph graph;
        read_sketch(sketch_cache(age == AGE_OLD ? 10 : 25), &snapshot, &graph);
        growth_add(&growth, (enum age)age, &graph);
        graph_free(&graph);
        snapshot_free(&snapshot);
    }
    growth_finish(&growth);
    ck_assert_uint_eq(growth.all.parts.count, 1);
    const struct change *holder = growth.all.parts.items[0];
    ck_assert_str_eq(holder->name, "global cache in shop");
    ck_assert_int_eq(growth_bytes(holder->amounts), 15 * 148);
    ck_assert_str_eq(holder->parts.items[0]->name, "blocks of 100 B");
    ck_assert_int_eq(growth_blocks(holder->parts.items[0]->amounts), 15);
    growth_free(&growth);
}

TCase *graph_tests(void)
{
    TCase *tests = tcase_create("graph");
    tcase_add_test(tests, dominators_are_the_nodes_whose_removal_cuts_a_block_off);
    tcase_add_test(tests, heads_reach_all_that_is_lost_and_never_each_other);
    tcase_add_test(tests, paths_are_real_and_shortest);
    tcase_add_test(tests, a_long_list_folds_into_one_row_and_its_values_into_another);
    tcase_add_test(tests, a_word_in_a_stack_takes_nothing_from_a_global);
    tcase_add_test(tests, a_shared_block_is_reached_by_both_holders_that_are_named_for_it);
    tcase_add_test(tests, what_two_globals_reach_is_shared_and_names_both);
    tcase_add_test(tests, growth_is_credited_to_the_holder_and_split_by_kind_of_block);
    return tests;
}
