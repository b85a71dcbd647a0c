/* How a precise heap tells the preloaded library which memory it holds, for `tracegc stats` and
 * `tracegc top`. The preloaded library defines the functions. The precise collector refers to them
 * weakly, and learns from their presence that its spaces are being scanned as roots. */
#pragma once

#include <stddef.h>

/* `heap` holds `bytes` from `start` on. A second note with the same `start` replaces the first,
 * and 0 bytes forgets it. Any thread may call. A heap has a note for each of its two or three
 * spaces, and one for each large object and each run of pinned objects. */
__attribute__((visibility("default"))) void tracegc_note_space(const void *heap, const void *start,
                                                               size_t bytes);

/* After each collection, and now and then as it fills: what its objects total, and how many
 * collections it has had. Both are 0 once the heap is destroyed. */
__attribute__((visibility("default"))) void tracegc_note_heap(const void *heap, size_t used_bytes,
                                                              size_t collections);
