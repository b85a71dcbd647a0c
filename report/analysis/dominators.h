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
    const struct holder *sharer; /* another that reaches some of them, or null */
};

struct dominators {
    uint32_t count;
    uint32_t *nodes;     /* by rank */
    uint32_t *dominator; /* by rank */
    ARRAY(struct territory) territories;
};

/* Uses up the graph's edges, to stay within about 32 more bytes for each block. */
void dominators_find(struct dominators *dominators, struct graph *graph);
void dominators_free(struct dominators *dominators);
