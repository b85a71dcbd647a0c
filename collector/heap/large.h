/* Large blocks, each in a span of its own. They grow and shrink in place where they can, and
 * otherwise move by remapping their pages. */
#pragma once

#include "collector/heap/heap.h"

static inline size_t large_chunks_for(size_t request)
{
    return request / CHUNK_BYTES + 1;
}

/* A slot of more than `request` bytes, or NULL. */
struct span *large_take(struct heap *heap, size_t request, size_t alignment);

/* Zeroes chunks that were just taken, leaving untouched memory untouched. */
void large_zero(struct heap *heap, const struct span *chunks, size_t count);

/* Leaves purging to the caller. */
void large_give(struct heap *heap, struct span *span, bool reclaimed);

/* Says how much of a new span is asked for. The rest is room to grow, which is kept while it does.
 */
void large_set_asked(struct span *span, size_t request);

bool large_resize(struct heap *heap, struct span *span, size_t request);

/* Moves the contents of one block to the start of a bigger one. The first must be freed next. */
void large_move(struct heap *heap, struct span *to, struct span *from);
