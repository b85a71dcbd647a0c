#include "report/analysis/paths.h"

#include <stdlib.h>
#include <string.h>

#include "report/symbols/symbols.h"

struct walk {
    const struct graph *graph;
    uint32_t *before; /* the node from which each was first reached */
    uint32_t *holder; /* the index of the holder at the start of that way */
    uint32_t *queue;
};

static bool is_named(const char *function, const char *wanted)
{
    size_t length = strlen(wanted);
    for (const char *at = function; length > 0 && (at = strstr(at, wanted)); at++) {
        size_t open = 0;
        for (const char *c = function; c < at; c++)
            open += (size_t)((*c == '(' || *c == '<') - (*c == ')' || *c == '>'));
        bool starts = at == function || at[-1] == ':' || at[-1] == ' ';
        if (open == 0 && starts && strchr("(<[", at[length]))
            return true;
    }
    return false;
}

bool *paths_choose_by_function(const struct graph *graph, const char *function)
{
    bool *origins = memory_zeroed(graph->origins.values.count, sizeof *origins);
    for (size_t i = 0; i < graph->origins.values.count; i++) {
        const struct origin *origin = graph->origins.values.items[i];
        const struct stack *stack = symbols_site(graph->snapshot, origin->site);
        for (size_t depth = 0; depth < stack->count; depth++)
            origins[i] |= is_named(stack->frames[depth]->function, function);
    }
    bool *chosen = memory_zeroed(graph->block_count, sizeof *chosen);
    for (uint32_t block = 0; block < graph->block_count; block++)
        chosen[block] = origins[graph_origin(graph, block)->index];
    free(origins);
    return chosen;
}

/* Breadth first from all the holders of one strength. Returns how many nodes the queue has. */
static size_t walk_from(struct walk *walk, enum holder_strength strength)
{
    const struct graph *graph = walk->graph;
    memset(walk->before, 0xff, graph->node_count * sizeof *walk->before);
    size_t count = 0;
    for (uint32_t node = graph->block_count; node < graph->node_count; node++) {
        walk->holder[node] = node - graph->block_count;
        if (graph_holder(graph, node)->strength == strength)
            walk->queue[count++] = node;
    }
    for (size_t next = 0; next < count; next++) {
        uint32_t node = walk->queue[next];
        GRAPH_EACH_EDGE(edge, graph, node)
        {
            uint32_t target = graph->targets.items[edge];
            if (walk->before[target] != NO_NODE)
                continue;
            walk->before[target] = node;
            walk->holder[target] = walk->holder[node];
            walk->queue[count++] = target;
        }
    }
    return count;
}

static struct step step_to(const struct walk *walk, uint32_t block)
{
    const struct graph *graph = walk->graph;
    uint32_t source = walk->before[block];
    uint32_t edge = graph->first_edges.items[source];
    while (graph->targets.items[edge] != block)
        edge++;
    uint64_t base = source < graph->block_count ? 0 : graph_holder(graph, source)->base;
    return (struct step){graph->offsets.items[edge] - base, graph->addresses.items[block],
                         graph_bytes(graph, block),
                         symbols_site(graph->snapshot, graph_origin(graph, block)->site),
                         graph_origin(graph, block)->class_name};
}

static void trace(const struct walk *walk, struct path *path)
{
    uint32_t block_count = walk->graph->block_count;
    for (uint32_t node = path->nearest; node < block_count; node = walk->before[node])
        path->length++;
    size_t room = sizeof path->steps / sizeof *path->steps;
    path->step_count = path->length < room ? path->length : room;
    size_t slot = path->step_count;
    uint64_t place = path->length;
    for (uint32_t node = path->nearest; place-- > 0; node = walk->before[node])
        if (place < PATH_END_STEPS || path->length - place <= PATH_END_STEPS)
            path->steps[--slot] = step_to(walk, node);
}

static int compare_paths(const void *left, const void *right)
{
    const struct path *a = left;
    const struct path *b = right;
    if (a->reached.bytes != b->reached.bytes)
        return COMPARE(b->reached.bytes, a->reached.bytes);
    if (a->length != b->length)
        return COMPARE(a->length, b->length);
    if (a->holder->strength != b->holder->strength)
        return COMPARE(a->holder->strength, b->holder->strength);
    return COMPARE(a->holder->index, b->holder->index);
}

static void add_paths(struct paths *paths, struct walk *walk, enum holder_strength strength,
                      const bool *chosen, bool *reached)
{
    const struct graph *graph = walk->graph;
    size_t count = walk_from(walk, strength);
    size_t first = paths->found.count;
    size_t *places = memory_zeroed(graph->node_count - graph->block_count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = walk->queue[i];
        if (node >= graph->block_count || !chosen[node])
            continue;
        reached[node] = true;
        uint32_t holder = walk->holder[node];
        if (places[holder] == 0) {
            ARRAY_APPEND(
                paths->found,
                (struct path){graph_holder(graph, graph->block_count + holder), .nearest = node});
            places[holder] = paths->found.count;
        }
        amount_add(&paths->found.items[places[holder] - 1].reached, graph_amount(graph, node));
    }
    for (size_t i = first; i < paths->found.count; i++)
        trace(walk, &paths->found.items[i]);
    free(places);
}

void paths_find(struct paths *paths, const struct graph *graph, const bool *chosen, size_t limit)
{
    *paths = (struct paths){0};
    struct walk walk = {graph, memory_zeroed(graph->node_count, sizeof(uint32_t)),
                        memory_zeroed(graph->node_count, sizeof(uint32_t)),
                        memory_zeroed(graph->node_count, sizeof(uint32_t))};
    bool *reached = memory_zeroed(graph->block_count, sizeof *reached);
    /* One walk for each strength, so that a stale word in a stack cannot hide the global. */
    for (int strength = 0; strength < HOLDER_STRENGTH_COUNT; strength++)
        add_paths(paths, &walk, strength, chosen, reached);

    for (uint32_t block = 0; block < graph->block_count; block++) {
        if (chosen[block])
            amount_add(&paths->chosen, graph_amount(graph, block));
        if (chosen[block] && !reached[block])
            amount_add(&paths->unreachable, graph_amount(graph, block));
    }
    ARRAY_SORT(paths->found, compare_paths);
    paths->holder_count = paths->found.count;
    if (paths->found.count > limit)
        paths->found.count = limit;
    free(reached);
    free(walk.before);
    free(walk.holder);
    free(walk.queue);
}
