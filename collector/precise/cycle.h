/* One collection: stop the threads, condemn blocks, trace from the roots, settle the side tables,
 * sweep, and let the threads go. A young collection does the same with only the nursery condemned.
 * It cannot fail. */
#pragma once

#include "collector/precise/heap.h"

enum effort {
    EFFORT_NONE,
    EFFORT_YOUNG,
    EFFORT_FULL,
    EFFORT_COMPACT /* full, and copying as much as frees any block */
};

/* Needs the heap's lock. Returns the effort made, which is more if a young one was not possible. */
enum effort precise_cycle_run(struct thread *thread, enum effort effort);

/* The rest is for use during a collection, while only the first worker runs. */

/* The first entry of a side table that may be about a condemned object. */
static inline size_t precise_cycle_first_entry(const struct precise_heap *heap,
                                               const struct table *table)
{
    return heap->full ? 0 : table->settled;
}

/* Where the object at `address` now is, or 0 if it has not been reached. An address that this
 * collection does not judge is returned as it is. */
uintptr_t precise_cycle_survivor(const struct precise_heap *heap, uintptr_t address);
/* Points a slot at its object's copy. Returns false if its object has not been reached. */
bool precise_cycle_follow(struct precise_heap *heap, void *slot);
/* Says whether reaching an object, which has not been reached, is to wake ephemerons. Any
 * worker may call this for a block that it holds. */
void precise_cycle_await(struct precise_heap *heap, uintptr_t address, bool awaited);
