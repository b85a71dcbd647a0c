#include "report/analysis/fates.h"

#include <stdlib.h>

enum { FATE_TOURED = FATE_INDIRECT + 1 };

struct flood {
    const struct graph *graph;
    uint8_t *fates;
    uint32_t *stack;
};

/* Changes to `to` every block with the fate `from` that a node reaches through such blocks. */
static struct lost_head spread(struct flood *flood, uint32_t start, uint8_t from, uint8_t to)
{
    const struct graph *graph = flood->graph;
    struct lost_head head = {.block = start};
    size_t depth = 0;
    flood->stack[depth++] = start;
    while (depth > 0) {
        uint32_t node = flood->stack[--depth];
        GRAPH_EACH_EDGE(edge, graph, node)
        {
            uint32_t target = graph->targets.items[edge];
            head.in_cycle |= target == start;
            if (flood->fates[target] != from)
                continue;
            flood->fates[target] = to;
            flood->stack[depth++] = target;
            amount_add(&head.held, graph_amount(graph, target));
        }
    }
    return head;
}

static int compare_ranks(const void *left, const void *right, void *context)
{
    const struct graph *graph = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(graph_bytes(graph, b), graph_bytes(graph, a));
    if (!order)
        order = COMPARE(graph_origin(graph, a)->index, graph_origin(graph, b)->index);
    return order ? order : COMPARE(a, b);
}

/* Tours begin at each block that no earlier tour reached, so no start is reachable from an earlier
 * one. Taken again from the last, a start that is still untouched is reachable from no other. */
static void find_heads(struct fates *fates, struct flood *flood)
{
    ARRAY(uint32_t) starts = {0};
    for (uint32_t block = 0; block < flood->graph->block_count; block++)
        if (fates->of_block[block] == FATE_UNKNOWN)
            ARRAY_APPEND(starts, block);
    if (starts.count > 1)
        qsort_r(starts.items, starts.count, sizeof *starts.items, compare_ranks,
                (void *)flood->graph);

    size_t count = 0;
    for (size_t i = 0; i < starts.count; i++) {
        uint32_t block = starts.items[i];
        if (fates->of_block[block] != FATE_UNKNOWN)
            continue;
        starts.items[count++] = block;
        fates->of_block[block] = FATE_TOURED;
        spread(flood, block, FATE_UNKNOWN, FATE_TOURED);
    }
    for (size_t i = count; i-- > 0;) {
        uint32_t block = starts.items[i];
        if (fates->of_block[block] != FATE_TOURED)
            continue;
        fates->of_block[block] = FATE_HEAD;
        ARRAY_APPEND(fates->heads, spread(flood, block, FATE_TOURED, FATE_INDIRECT));
    }
    free(starts.items);
}

/* If any block is excused, the other lost ones are left unknown, to be sorted again. */
static bool suppress(struct fates *fates, struct flood *flood, fates_excuse_fn *excuse,
                     void *context)
{
    ARRAY(uint32_t) excused = {0};
    uint8_t *of_block = fates->of_block;
    for (uint32_t block = 0; block < flood->graph->block_count; block++)
        if (of_block[block] != FATE_REACHABLE &&
            excuse(context, block, of_block[block] == FATE_INDIRECT))
            ARRAY_APPEND(excused, block);
    if (excused.count == 0)
        return false;
    for (uint32_t block = 0; block < flood->graph->block_count; block++)
        if (of_block[block] != FATE_REACHABLE)
            of_block[block] = FATE_UNKNOWN;
    for (size_t i = 0; i < excused.count; i++) {
        if (of_block[excused.items[i]] == FATE_UNKNOWN) {
            of_block[excused.items[i]] = FATE_SUPPRESSED;
            spread(flood, excused.items[i], FATE_UNKNOWN, FATE_SUPPRESSED);
        }
    }
    free(excused.items);
    return true;
}

void fates_find(struct fates *fates, const struct graph *graph, fates_excuse_fn *excuse,
                void *context)
{
    *fates = (struct fates){.of_block = memory_zeroed(graph->block_count, 1)};
    struct flood flood = {graph, fates->of_block,
                          memory_zeroed((size_t)graph->block_count + 1, sizeof(uint32_t))};
    for (uint32_t holder = graph->block_count; holder < graph->node_count; holder++)
        spread(&flood, holder, FATE_UNKNOWN, FATE_REACHABLE);

    find_heads(fates, &flood);
    if (excuse && suppress(fates, &flood, excuse, context)) {
        fates->heads.count = 0;
        find_heads(fates, &flood);
    }
    free(flood.stack);
}

void fates_free(struct fates *fates)
{
    free(fates->of_block);
    free(fates->heads.items);
}
