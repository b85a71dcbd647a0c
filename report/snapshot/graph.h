/*
 * The heap as a graph, in flat arrays: 16 bytes for a block and 4 for an edge.
 *
 * [node-order]  Nodes below block_count are the blocks, in address order. The rest are the
 *               holders, whose edges are the roots. No edge leads to a holder, or to its source.
 */
#pragma once

#include "report/snapshot/holders.h"
#include "report/snapshot/snapshot.h"

#define NO_NODE UINT32_MAX

enum graph_detail {
    GRAPH_REACHABILITY, /* one nameless holder, so no symbol is read */
    GRAPH_HOLDERS,
    GRAPH_OFFSETS, /* and where in its source each edge lies */
};

/* What blocks with the same history share. */
struct origin {
    uint32_t index;
    struct site *site;      /* null if not sampled */
    uint64_t weight_bytes;  /* 0 if a block stands only for itself */
    struct symbol vtable;   /* unnamed with GRAPH_REACHABILITY, or if the blocks have none */
    const char *class_name; /* or null */
    bool ignored;
    bool from_loader;
};

/* What blocks of one origin and one size share. */
struct shape {
    uint64_t bytes; /* requested bytes in an exact snapshot, else slot bytes */
    struct origin *origin;
};

struct graph {
    struct snapshot *snapshot;
    enum graph_detail detail;
    uint32_t block_count;
    uint32_t node_count;
    ARRAY(uint64_t) addresses;
    ARRAY(uint32_t) shape_indexes;
    ARRAY(struct shape) shapes;
    ARRAY(uint32_t) first_edges; /* for each node, and one more */
    ARRAY(uint32_t) targets;
    ARRAY(uint64_t) offsets;  /* with GRAPH_OFFSETS; for a root, the word's address */
    struct table shape_table; /* to their indexes */
    struct table origins;
    struct holders holders;
};

/* Call graph_free whatever the result. */
bool graph_read(struct graph *graph, struct snapshot *snapshot, enum graph_detail detail,
                struct failure *failure);
void graph_free(struct graph *graph);
void graph_free_edges(struct graph *graph);

/* To make room for a while: forgets the addresses and shapes of the blocks. The second reads them
 * from the file again, and dies if it cannot. */
void graph_drop_blocks(struct graph *graph);
void graph_restore_blocks(struct graph *graph);

/* The block that contains an address or ends at it, or NO_NODE. */
uint32_t graph_find_block(const struct graph *graph, uint64_t address);

/* What a block stands for once sampling is allowed for. */
struct estimate {
    double bytes;
    double blocks;
};

void graph_add_estimate(const struct graph *graph, uint32_t block, struct estimate *total);

static inline struct origin *graph_origin(const struct graph *graph, uint32_t block)
{
    return graph->shapes.items[graph->shape_indexes.items[block]].origin;
}

static inline uint64_t graph_bytes(const struct graph *graph, uint32_t block)
{
    return graph->shapes.items[graph->shape_indexes.items[block]].bytes;
}

static inline struct amount graph_amount(const struct graph *graph, uint32_t block)
{
    return (struct amount){graph_bytes(graph, block), 1};
}

/* Unless it is inlined early, GCC takes this for a function with no effect. */
__attribute__((always_inline)) static inline void graph_prefetch_block(const struct graph *graph,
                                                                       uint32_t node)
{
    if (node < graph->block_count)
        __builtin_prefetch(&graph->shape_indexes.items[node]);
}

static inline struct holder *graph_holder(const struct graph *graph, uint32_t node)
{
    return graph->holders.table.values.items[node - graph->block_count];
}

#define GRAPH_EACH_EDGE(edge, graph, node) \
    for (uint32_t edge = (graph)->first_edges.items[node]; \
         (edge) < (graph)->first_edges.items[(node) + 1]; (edge)++)
