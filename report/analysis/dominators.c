/*
 * Lengauer and Tarjan's algorithm with path compression, without recursion. The shorter Semi-NCA
 * is quadratic on a list whose items are also in a table, which is what an LRU cache is.
 *
 * A rank is a place in depth-first preorder. A node's semidominator is the lowest rank from which
 * a path leads to it through higher ranks only.
 *
 * A heap may be most of a machine's memory, so arrays serve one purpose after another.
 */
#include "report/analysis/dominators.h"

#include <stdlib.h>
#include <string.h>

/* Numbers of nodes, ranks and edges leave two bits for these. */
#define NUMBER_MASK 0x3fffffffU
#define UNRANKED 0x80000000U  /* in rank_of, whose number is then the node's first edge */
#define HAS_EDGES 0x40000000U /* in rank_of */
#define LAST_EDGE 0x80000000U /* in a target */
#define SHARED 0x80000000U    /* in a dominator: it is rank 0, and the number is a territory's */
#define WITH_MORE 0x40000000U /* beside SHARED */
#define NO_EDGE UINT32_MAX

enum { PREFETCH_SOURCES = 8, PREFETCH_EDGES = 16 };

/* A rank's way up the tree, kept together because each step of it misses the cache. */
struct link {
    uint32_t ancestor; /* the parent, until compression shortens the way */
    union {
        uint32_t next_edge;    /* while it is explored */
        uint32_t first_source; /* then, into `sources` */
        uint32_t least;        /* once settled: the rank with the least semidominator on the way */
    };
};

struct search {
    struct dominators *result;
    struct graph *graph;
    uint32_t *rank_of; /* by node */
    struct link *links;
    uint32_t *semi;    /* the semidominator */
    uint32_t *sources; /* of the edges that lead to a lower rank, grouped by target */
    uint32_t source_count;
    uint32_t territory; /* of the rank that is being settled */
};

/* Each node's edges get their end marked, so that its place in first_edges is free for its rank. */
static uint32_t *take_first_edges(struct graph *graph)
{
    uint32_t *first_edges = graph->first_edges.items;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        bool has_edges = first_edges[node + 1] > first_edges[node];
        if (has_edges)
            graph->targets.items[first_edges[node + 1] - 1] |= LAST_EDGE;
        first_edges[node] |= UNRANKED | (has_edges ? HAS_EDGES : 0);
    }
    graph->first_edges.items = NULL;
    return first_edges;
}

static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = *(const struct holder *const *)left;
    const struct holder *b = *(const struct holder *const *)right;
    if (a->strength != b->strength)
        return COMPARE(a->strength, b->strength);
    int order = strcmp(a->lasting_name, b->lasting_name);
    return order ? order : COMPARE(a->index, b->index);
}

static uint32_t give_rank(struct search *search, uint32_t node, uint32_t parent)
{
    uint32_t rank = search->result->count++, before = search->rank_of[node];
    search->rank_of[node] = rank | (before & HAS_EDGES);
    search->links[rank] =
        (struct link){parent, {before & HAS_EDGES ? before & NUMBER_MASK : NO_EDGE}};
    search->semi[rank] = parent;
    return rank;
}

/* Ranks what one holder reaches. An edge to a higher rank is settled at once; an edge to a lower
 * one is needed later, so its target is rewritten as that rank, and any other target as 0. */
static void explore(struct search *search, const struct holder *holder, uint32_t lowest_counted)
{
    uint32_t *targets = search->graph->targets.items;
    uint32_t rank = give_rank(search, search->graph->block_count + holder->index, 0);
    ARRAY_APPEND(search->result->territories, (struct territory){rank, holder});
    while (rank != 0) {
        struct link *link = &search->links[rank];
        uint32_t edge = link->next_edge;
        if (edge == NO_EDGE) {
            link->first_source = 0;
            rank = link->ancestor;
            continue;
        }
        if (edge + PREFETCH_EDGES < search->graph->targets.count)
            __builtin_prefetch(&search->rank_of[targets[edge + PREFETCH_EDGES] & NUMBER_MASK]);
        uint32_t target = targets[edge] & NUMBER_MASK, seen = search->rank_of[target] & ~HAS_EDGES;
        link->next_edge = targets[edge] & LAST_EDGE ? NO_EDGE : edge + 1;
        targets[edge] =
            (targets[edge] & LAST_EDGE) | (seen >= lowest_counted && seen < rank ? seen : 0);
        if (seen & UNRANKED)
            rank = give_rank(search, target, rank);
        else if (seen > rank && rank < search->semi[seen])
            search->semi[seen] = rank;
    }
}

static void rank_nodes(struct search *search)
{
    const struct table *table = &search->graph->holders.table;
    ARRAY(const struct holder *) holders = {0};
    for (size_t i = 0; i < table->values.count; i++)
        ARRAY_APPEND(holders, table->values.items[i]);
    ARRAY_SORT(holders, compare_holders);

    uint32_t lowest_counted = 1;
    for (size_t i = 0; i < holders.count; i++) {
        if (i > 0 && holders.items[i]->strength != holders.items[i - 1]->strength)
            lowest_counted = search->result->count;
        explore(search, holders.items[i], lowest_counted);
    }
    free(holders.items);
}

/* Counts the edges to each lower rank, or once there is room for their sources, stores those. */
static void sort_sources(struct search *search)
{
    const uint32_t *targets = search->graph->targets.items;
    for (uint32_t node = 0; node < search->graph->node_count; node++) {
        uint32_t rank = search->rank_of[node];
        for (bool more = rank & HAS_EDGES; more; more = !(*targets++ & LAST_EDGE)) {
            uint32_t target = rank & UNRANKED ? 0 : *targets & NUMBER_MASK;
            if (target && search->sources)
                search->sources[--search->links[target].first_source] = rank & NUMBER_MASK;
            else if (target)
                search->links[target].first_source++;
        }
    }
}

static void reverse_edges(struct search *search)
{
    sort_sources(search);
    for (uint32_t rank = 1; rank < search->result->count; rank++)
        search->source_count = search->links[rank].first_source += search->source_count;
    search->sources = memory_zeroed(search->source_count + 1, sizeof *search->sources);
    sort_sources(search);
}

/* Makes a rank's link cover all its ancestors above `floor`, and returns its least. On the way up,
 * each link is turned round to lead back. */
static uint32_t compress(struct search *search, uint32_t rank, uint32_t floor)
{
    struct link *links = search->links;
    uint32_t below = 0;
    for (uint32_t next; (next = links[rank].ancestor) > floor; below = rank, rank = next)
        links[rank].ancestor = below;
    struct link above = links[rank];
    while (below != 0) {
        struct link *link = &links[below];
        below = link->ancestor;
        if (search->semi[link->least] <= search->semi[above.least])
            above.least = link->least;
        *link = above;
    }
    return above.least;
}

static uint32_t add_sharer(uint32_t sharing, uint32_t sharer)
{
    return !sharing ? sharer
                    : sharing | (sharer & WITH_MORE) |
                          ((sharing ^ sharer) & NUMBER_MASK ? WITH_MORE : 0);
}

static uint32_t territory_of(const struct dominators *result, uint32_t rank)
{
    return (uint32_t)memory_rank(result->territories.items, result->territories.count,
                                 sizeof *result->territories.items, rank) -
           1;
}

/* Lowers a rank's semidominator by its sources. If that makes it 0, returns who shares the rank. */
static uint32_t heed_sources(struct search *search, uint32_t rank)
{
    const struct dominators *result = search->result;
    const struct link *links = search->links;
    uint32_t sharing = 0;
    while (search->source_count > links[rank].first_source) {
        uint32_t i = --search->source_count, source = search->sources[i];
        if (i >= 2 * PREFETCH_SOURCES) {
            __builtin_prefetch(&links[search->sources[i - 2 * PREFETCH_SOURCES]]);
            __builtin_prefetch(&links[links[search->sources[i - PREFETCH_SOURCES]].ancestor]);
        }
        uint32_t least = compress(search, source, rank);
        if (search->semi[least] < search->semi[rank])
            search->semi[rank] = search->semi[least];
        if (search->semi[least] != 0)
            continue;
        if (territory_of(result, source) != search->territory)
            sharing = add_sharer(sharing, SHARED | territory_of(result, source));
        sharing = add_sharer(sharing, result->dominator[least]);
    }
    return sharing;
}

/* Until a rank's turn comes, its `dominator` heads the list of the ranks that it semidominates,
 * and theirs are the links. */
static void settle(struct search *search, uint32_t rank)
{
    uint32_t *dominator = search->result->dominator;
    const uint32_t *semi = search->semi;
    for (uint32_t waiting = dominator[rank]; waiting != 0;) {
        uint32_t next = dominator[waiting], least = compress(search, waiting, rank);
        dominator[waiting] = semi[least] < rank ? least : rank;
        waiting = next;
    }
    uint32_t sharing = heed_sources(search, rank);
    search->links[rank].least = rank;
    if (search->links[rank].ancestor == 0) {
        dominator[rank] = SHARED | search->territory--;
    } else if (semi[rank] == 0) {
        dominator[rank] = sharing;
    } else if (semi[rank] == search->links[rank].ancestor) {
        dominator[rank] = semi[rank];
    } else {
        dominator[rank] = dominator[semi[rank]];
        dominator[semi[rank]] = rank;
    }
}

static uint32_t *new_ranks(const struct graph *graph)
{
    return memory_zeroed((size_t)graph->node_count + 1, sizeof(uint32_t));
}

void dominators_find(struct dominators *dominators, struct graph *graph)
{
    *dominators = (struct dominators){.count = 1};
    graph_drop_blocks(graph);
    struct search search = {dominators, graph, take_first_edges(graph),
                            memory_zeroed((size_t)graph->node_count + 1, sizeof(struct link)),
                            .semi = new_ranks(graph)};
    rank_nodes(&search);
    message_progress("finding who holds each block");
    reverse_edges(&search);
    graph_free_edges(graph);

    uint32_t *dominator = dominators->dominator = new_ranks(graph);
    search.territory = (uint32_t)dominators->territories.count - 1;
    for (uint32_t rank = dominators->count - 1; rank > 0; rank--)
        settle(&search, rank);
    for (uint32_t rank = 1; rank < dominators->count; rank++)
        if (!(dominator[rank] & SHARED) && dominator[rank] != search.semi[rank])
            dominator[rank] = dominator[dominator[rank]];
    free(search.links);
    free(search.sources);

    dominators->nodes = search.semi;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (!(search.rank_of[node] & UNRANKED))
            dominators->nodes[search.rank_of[node] & NUMBER_MASK] = node;
    free(search.rank_of);
    graph_restore_blocks(graph);
}

uint32_t dominators_above(const struct dominators *dominators, uint32_t rank)
{
    return dominators->dominator[rank] & SHARED ? 0 : dominators->dominator[rank];
}

struct sharing dominators_sharing(const struct dominators *dominators, uint32_t rank)
{
    uint32_t sharing = dominators->dominator[rank];
    return (struct sharing){dominators->territories.items[sharing & NUMBER_MASK].holder,
                            sharing & WITH_MORE};
}

void dominators_free(struct dominators *dominators)
{
    free(dominators->nodes);
    free(dominators->dominator);
    free(dominators->territories.items);
}
