/*
 * Sorts the blocks into the reachable and the lost.
 *
 * [one-head]  Every lost block is reached from a head, and no head from another. So a lost cycle
 *             that nothing else points to has exactly one: its largest block. Ties go by
 *             origin, so that like cycles have like heads wherever their blocks lie.
 */
#pragma once

#include "report/snapshot/graph.h"

enum fate {
    FATE_UNKNOWN,
    FATE_REACHABLE,
    FATE_SUPPRESSED, /* lost, but excused or held by a block that is */
    FATE_HEAD,
    FATE_INDIRECT,
};

struct lost_head {
    uint32_t block;
    bool in_cycle;
    struct amount held; /* the indirectly lost blocks that are credited to it */
};

struct fates {
    uint8_t *of_block; /* enum fate */
    ARRAY(struct lost_head) heads;
};

/* Asked about each unreachable block. */
typedef bool fates_excuse_fn(void *context, uint32_t block, bool indirect);

/* `excuse` may be null. */
void fates_find(struct fates *fates, const struct graph *graph, fates_excuse_fn *excuse,
                void *context);
void fates_free(struct fates *fates);
