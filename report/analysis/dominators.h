/*
 * The dominator tree of the reachable heap: a block's dominator is the last node that every path
 * to it passes, and so the one whose release would free it.
 *
 * Nodes are known by rank. Rank 0 stands above all the holders, and a dominator's rank is below
 * that of what it dominates. A path from a weaker holder into what a stronger one reaches does not
 * count (see enum holder_strength).
 */
#pragma once

#include "report/snapshot/graph.h"

/* The ranks from a holder's own up to the next holder's, all of which it reaches. */
struct territory {
    uint64_t first_rank;
    const struct holder *holder;
};

struct dominators {
    uint32_t count;
    uint32_t *nodes;     /* by rank */
    uint32_t *dominator; /* by rank, for the two functions below */
    ARRAY(struct territory) territories;
};

/* Uses up the graph's edges. With the graph, it stays within 16 bytes for each block, and 4 or 8
 * for each edge. */
void dominators_find(struct dominators *dominators, struct graph *graph);
void dominators_free(struct dominators *dominators);

uint32_t dominators_above(const struct dominators *dominators, uint32_t rank);

/* Who else reaches a block that has rank 0 above it, beside the holder of its territory. */
struct sharing {
    const struct holder *holder;
    bool with_more; /* if false, there may still be more */
};

struct sharing dominators_sharing(const struct dominators *dominators, uint32_t rank);
