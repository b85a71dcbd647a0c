/* Free chunks: handing them out as spans, taking them back, and growing the heap. Every function
 * here needs chunks.lock.
 *
 * [free-spans-merge] No two free spans are neighbours.
 * [regions-map-whole] A region, the size of a huge page, is mapped entirely or not at all. */
#pragma once

#include "collector/heap/heap.h"

enum { REGION_CHUNKS = 32 };

bool chunks_init(struct heap *heap);

/* A span of `count` chunks whose address is a multiple of `alignment` chunks, or NULL. It is
 * SPAN_PURGING, and so nobody else's, until chunks_publish(). Its chunks keep the backing that
 * they had, so that the taker can tell which hold zeros. */
struct span *chunks_take(struct heap *heap, size_t count, size_t alignment);
void chunks_publish(struct span *span, enum span_kind kind);

/* Grows the heap, if need be, until it has this many chunks. */
bool chunks_reach(struct heap *heap, size_t count);

/* Adds the free chunks that follow a large span to it. */
bool chunks_grow(struct heap *heap, struct span *span, size_t count);

/* Takes back chunks that were in use. `backing` says what they hold now. */
void chunks_give(struct heap *heap, size_t first, size_t count, enum backing backing,
                 bool reclaimed);

/* Takes some chunks of a free span out of the lists, as SPAN_PURGING, and puts them back. */
void chunks_carve(struct heap *heap, struct span *free_span, size_t first, size_t count);
void chunks_insert(struct heap *heap, size_t first, size_t count);

/* One of the largest free spans that has a dirty chunk, or NULL. */
struct span *chunks_largest_dirty(struct heap *heap);
