#include "collector/heap/types.h"

#include "collector/heap/heap.h"

unsigned type_define(struct heap *heap, trace_fn *trace, bool is_concurrent)
{
    lock_acquire(&heap->caches_lock);
    unsigned type = FIRST_TRACED_TYPE + heap->types.traced_count;
    if (type < MOST_TYPES) {
        heap->types.of[type].trace = trace;
        heap->types.of[type].is_concurrent = is_concurrent;
        heap->types.traced_count++;
    }
    lock_release(&heap->caches_lock);
    return type < MOST_TYPES ? type : 0;
}

struct arena *type_arena(struct heap *heap, unsigned type)
{
    struct block_type *described = &heap->types.of[type];
    if (LIKELY(described->arena))
        return described->arena;
    lock_acquire(&heap->caches_lock);
    if (!described->arena) {
        heap->arenas[heap->arena_count].type = (uint8_t)type;
        described->arena = &heap->arenas[heap->arena_count++];
    }
    lock_release(&heap->caches_lock);
    return described->arena;
}

/* Whitening takes this lock for the span. If that came first, the slot was no block yet, and so it
 * has no mark that the wrong type could be applied to. */
void type_set_large(struct heap *heap, struct span *span, unsigned type)
{
    lock_acquire(&heap->chunks.lock);
    span->type = (uint8_t)type;
    lock_release(&heap->chunks.lock);
}
