/* When to ask for transparent huge pages.
 *
 * A huge page costs a tenth of the faults that it replaces and spares the TLB, but it makes 2 MiB
 * resident at the first touch. Spans of small slots get filled, so they have huge pages once the
 * heap is past a few MiB. Bigger spans may stay sparse, as coroutine stacks and hash tables do, so
 * they earn huge pages in proportion to the ones seen filled. */
#pragma once

#include "collector/heap/heap.h"

/* Advises the untouched regions under chunks that are about to be used. Needs chunks.lock. */
void huge_pages_consider(struct heap *heap, size_t first, size_t count);

/* The first touch of a huge page stalls its thread while the kernel zeroes it, and on a virtual
 * machine ten times as long if the host has yet to back it. So while the heap grows, another CPU
 * can touch the next few, until they are ready or *cancel is set. */
bool huge_pages_run_short(const struct heap *heap);
void huge_pages_prepare(struct heap *heap, const _Atomic bool *cancel);

/* Gives back the ready ones, and the free part of each that is half empty. Such a region asks for
 * huge pages no more, or the kernel would in time fill it up again. Needs chunks.lock. */
void huge_pages_give_back(struct heap *heap);

/* Joins the huge pages that write tracking or a clone split, until *cancel is set. */
void huge_pages_restore(struct heap *heap, const _Atomic bool *cancel);
