/*
 * The dominator tree, folded to a size that a person can read. Like blocks under one row share a
 * row, and a block like one above it joins that row, so a list, a tree or a table's items each
 * take one. Blocks are alike if the same calls made them or, where stacks are only sampled, if
 * they have the same size. Strings are [clean-text].
 */
#pragma once

#include "report/snapshot/graph.h"

enum row_kind {
    ROW_ALL,    /* the top of the tree */
    ROW_HOLDER, /* only here and in ROW_SHARED are the names and root_kind set */
    ROW_SHARED, /* what several holders reach, so that none retains it */
    ROW_BLOCKS,
    ROW_OTHERS, /* small rows that retention_trim has merged */
};

struct row {
    enum row_kind kind;
    const char *name;
    const char *lasting_name;
    const char *sharer; /* of ROW_SHARED: the lasting name of another holder */
    const char *root_kind;
    struct amount own;
    struct amount retained;    /* its own and its children's */
    uint64_t shelved_bytes;    /* of what it retains */
    uint64_t address;          /* of one of its blocks */
    uint64_t block_bytes;      /* 0 if their sizes differ */
    const char *class_name;    /* null unless all its blocks are C++ objects of that class */
    struct site *site;         /* of most of its blocks, or null; valid with the snapshot */
    const struct stack *stack; /* the site's, after retention_trim */
    struct row *parent;
    ARRAY(struct row *) children; /* largest first */

    uint32_t index;
    uint32_t depth;
    uint64_t likeness;
    uint64_t site_lead_bytes;
};

struct retention {
    struct table rows; /* of struct row, each after its parent */
    struct row *top;
};

/* Uses up the graph's edges. */
void retention_find(struct retention *retention, struct graph *graph);

/* Merges the smallest rows and names the rest, after which the snapshot is no longer needed. */
void retention_trim(struct retention *retention, struct snapshot *snapshot);

/* Adds a trimmed tree to one that is all zero, or was made by this alone. */
void retention_merge(struct retention *into, const struct retention *from);

void retention_free(struct retention *retention);

/* A holder's name, or such as "1,000 blocks of 64 B". */
const char *retention_label(const struct row *row);
