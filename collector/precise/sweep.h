/* What a collection does with whole blocks. Beforehand it condemns them and chooses those to empty.
 * Afterwards it frees those in which nothing was kept, and offers the holes of the others. Neither
 * looks at an object, or at the marks of a block that was not reached. */
#pragma once

#include "collector/precise/heap.h"

void precise_sweep_condemn(struct precise_heap *heap);
/* The marks of a condemned block of small objects, for whoever holds its lease. */
struct tracegc_marks *precise_sweep_marks(const struct precise_heap *heap, struct block *block);
/* Returns the bytes of the objects that stay young, but for large ones that survive for the first
 * time, which may well be about to die. */
size_t precise_sweep_run(struct precise_heap *heap, size_t copied_bytes);
