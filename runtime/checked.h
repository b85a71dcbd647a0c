/* Allocation under the check. Every block gets a note of its stack and its requested size, and
 * starts as zeros, so that nothing its slot held before can hide a leak. The fast paths of malloc()
 * and realloc() always decline, and that of free() is left as it is. */
#pragma once

#include "collector/heap/heap.h"

/* NULL, with errno set, when memory is exhausted. */
void *checked_allocate(size_t bytes, size_t alignment);
/* For a live slot and a size other than 0. */
void *checked_resize(struct slot *slot, size_t bytes);
/* For a live slot that the fast path declined. */
void checked_free(const struct slot *slot);
