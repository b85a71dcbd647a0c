/* The nursery: one row of blocks, since the write barrier knows an object's age by its address
 * alone. It has room for large objects too, so that they can die young.
 *
 * Survivors that cannot move, because they are large or pinned or the heap is full, stay young and
 * are traced again by each young collection. When that has cost as much as a new nursery would, the
 * nursery moves instead, and so makes them old. Everything here needs the heap's lock. */
#pragma once

#include "collector/precise/blocks.h"

struct precise_heap;

/* All zero without generations. */
struct nursery {
    struct block *first;
    uintptr_t start;
    size_t bytes;
    size_t largest_bytes; /* of the large objects asked for lately */
    size_t rent_bytes;    /* traced again since it was last empty */
    bool cramped;         /* an object that should have fitted found no block */
};

static inline bool precise_nursery_holds(const struct nursery *nursery, uintptr_t address)
{
    return address - nursery->start < nursery->bytes;
}

bool precise_nursery_init(struct precise_heap *heap);
/* Whether it has been made big enough for large objects of this size. If not it will be, unless
 * they are so large that a full collection for each few costs little beside filling them. */
bool precise_nursery_admits(struct precise_heap *heap, size_t bytes);
/* Ends a collection, in which the survivors that stay cost as much as tracing `rent_bytes`. Returns
 * whether no object is young any more. */
bool precise_nursery_review(struct precise_heap *heap, size_t rent_bytes);
