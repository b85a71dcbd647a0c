/* Room for objects. Small ones are bumped into the holes that the last sweep left between the
 * survivors of a block, or into a free block, which is one hole. A large one takes blocks of its
 * own. Threads and workers allocate alike, each through its own buffer.
 *
 * [holes-once]  A block is recyclable once for each sweep of it, so allocating need not mark. */
#pragma once

#include "collector/precise/blocks.h"

struct precise_heap;

enum stock { STOCK_OLD, STOCK_YOUNG, STOCK_FIXED, STOCKS };

/* The rest of one hole. All zero when there is none. */
struct buffer {
    char *cursor;
    char *limit;
    const struct block *recycled; /* the hole's block, if that may have more */
};

/* What objects take, dead or alive. */
struct usage {
    size_t movable_bytes; /* with what threads have been allowed and not yet allocated */
    size_t fixed_bytes;
    size_t large_bytes; /* in whole pages */
};

struct space {
    struct block *recyclable[STOCKS];
    struct buffer fixed;
    struct usage old, young;
    size_t tail_bytes; /* between the last pages of large objects and the ends of their blocks */
};

static inline size_t precise_usage_bytes(const struct usage *usage)
{
    return usage->movable_bytes + usage->fixed_bytes + usage->large_bytes;
}

/* Moves on, if need be, to a hole of `bytes` or more in the same block. Needs no lock. */
bool precise_buffer_fit(struct buffer *buffer, size_t bytes);

/* The rest need the heap's lock, or in a collection the team's. */

/* Moves on to such a hole in another block. */
bool precise_space_refill(struct precise_heap *heap, struct buffer *buffer, enum stock stock,
                          size_t bytes);
/* Returns the first block of a large object that is yet to be zeroed, or NULL. */
struct block *precise_space_take_large(struct precise_heap *heap, size_t bytes, bool young);
/* Needs no lock. */
void precise_space_zero_large(const struct block *first);
