/* One collection: secure memory, forward the roots, copy what they lead to, settle the side
 * tables, and flip. A young collection does the same with the nursery as its only from-space and
 * the end of the old space as its to-space. */
#pragma once

#include "collector/precise/heap.h"

/* `wanted_bytes` is the small object that should fit afterwards. Returns false, with nothing
 * changed, if a space that cannot be reused could not be replaced. */
bool precise_cycle_run(struct precise_heap *heap, bool full, size_t wanted_bytes);

/* The rest is for use during a collection. */

/* Where the object at `address` now is, or 0 if it has not been reached. An address that this
 * collection does not judge is returned as it is. */
uintptr_t precise_cycle_survivor(const struct precise_heap *heap, uintptr_t address);
/* Points a slot at its object's copy. Returns false if its object has not been reached. */
bool precise_cycle_follow(const struct precise_heap *heap, void *slot);
/* Marks an object that has not been reached. Returns false if it is not in a from-space. */
bool precise_cycle_mark(struct precise_heap *heap, uintptr_t address, enum tracegc_mark mark);
