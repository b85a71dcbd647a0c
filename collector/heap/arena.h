/* Spans of slots: taking slots out in batches and putting them back.
 *
 * A span with some free slots is on its arena's partial list, and one with nothing else on the
 * empty list. [tail-taken] States beyond the last slot are SLOT_TAKEN. */
#pragma once

#include "collector/heap/heap.h"

struct batch {
    size_t count;
    bool fresh;         /* every slot holds zeros */
    size_t grown_bytes; /* untouched memory that the heap took for it */
};

/* Takes up to `most` slots, and stores them downwards from `top`, in rising address order. None
 * means that memory is exhausted. */
struct batch arena_take(struct heap *heap, struct arena *arena, unsigned size_class,
                        struct taken *top, size_t most);

/* Returns slots to their spans, in any arenas. It reorders the array. */
void arena_give(struct heap *heap, struct taken *slots, size_t count);

/* Accounts for slots that the caller has just made free. Needs the arena's lock. Returns whether
 * the span went back to the free chunks. */
bool arena_settle(struct heap *heap, struct span *span, size_t count, bool reclaimed);

/* Begin and end [span-closed], if need be. They need the arena's lock. */
void arena_close(struct heap *heap, struct span *span);
void arena_open(struct heap *heap, struct span *span);

/* A new arena that no thread is given, or NULL. Its slots return to it as they are freed. */
struct arena *arena_set_apart(struct heap *heap);

/* Makes heap_used_bytes() exact for a moment. It takes each arena's lock. */
void arenas_count_pending(struct heap *heap);

/* Gives every empty span back to the free chunks. */
void arenas_trim(struct heap *heap);
/* What those spans hold. */
size_t arenas_empty_bytes(struct heap *heap);
