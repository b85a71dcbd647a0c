/*
 * What each holder retains in two snapshots, and in which blocks. Holders are matched by name and
 * blocks by kind, never by address, so the snapshots may be of different runs. All zero is empty.
 */
#pragma once

#include "report/service/account.h"
#include "report/snapshot/graph.h"

enum age { AGE_OLD, AGE_NEW, AGE_COUNT };

struct change {
    const char *name; /* [clean-text] */
    const struct stack *stack;
    uint64_t largest_row_bytes; /* that row gives the name and stack */
    const char *sharer;         /* another holder that reaches some of it too, or null */
    uint64_t shared_bytes;      /* in both snapshots together */
    struct amount amounts[AGE_COUNT];
    ARRAY(struct change *) parts; /* those that changed, greatest growth first */
};

struct growth {
    struct process processes[AGE_COUNT];
    ARRAY(const char *) incomplete;
    struct amount lost[AGE_COUNT]; /* reclaimed blocks included */
    struct account accounts[AGE_COUNT];
    struct change all; /* its parts are the holders, and theirs are blocks */
    struct table changes;
};

/* Uses up the graph's edges. The old snapshot can be freed before the new one is read. */
void growth_add(struct growth *growth, enum age age, struct graph *graph);
void growth_finish(struct growth *growth);
void growth_free(struct growth *growth);

/* New less old. */
int64_t growth_bytes(const struct amount amounts[AGE_COUNT]);
int64_t growth_blocks(const struct amount amounts[AGE_COUNT]);
