#include "collector/heap/heap.h"

#include "base/check.h"
#include "collector/heap/chunks.h"

bool heap_init(struct heap *heap, uintptr_t base, size_t most_bytes)
{
    size_classes_init();
    heap->base = base;
    heap->most_chunks = most_bytes / CHUNK_BYTES;
    heap->shortcuts = (struct shortcut *)(base - HEAP_METADATA_BYTES);
    heap->spans = (struct span *)(base - HEAP_METADATA_BYTES / 4 * 3);
    TG_CHECK(heap->most_chunks * sizeof(struct span) <= HEAP_METADATA_BYTES / 4 * 3);
    atomic_store_explicit(&heap->arena_count, 1, memory_order_relaxed);
    return chunks_init(heap);
}

static void unlock_arenas(struct heap *heap, unsigned count)
{
    while (count-- > 0)
        lock_release(&heap->arenas[count].lock);
    lock_release(&heap->caches_lock);
}

bool heap_lock_all(struct heap *heap, uint64_t deadline_ns)
{
    if (!lock_acquire_until(&heap->caches_lock, deadline_ns))
        return false;
    unsigned held = 0;
    while (held < heap->arena_count && lock_acquire_until(&heap->arenas[held].lock, deadline_ns))
        held++;
    if (held == heap->arena_count && lock_acquire_until(&heap->chunks.lock, deadline_ns))
        return true;
    unlock_arenas(heap, held);
    return false;
}

void heap_unlock_all(struct heap *heap)
{
    lock_release(&heap->chunks.lock);
    unlock_arenas(heap, heap->arena_count);
}

bool heap_hold_layout(struct heap *heap, uint64_t deadline_ns)
{
    if (!heap_lock_all(heap, deadline_ns))
        return false;
    mode_change(&heap->modes.layout, LAYOUT_HELD);
    heap_unlock_all(heap);
    return true;
}

bool heap_resolve(const struct heap *heap, uintptr_t word, struct slot *slot)
{
    if (!range_holds(heap_range(heap), word))
        return false;
    const struct span *chunk = &heap->spans[(word - heap->base) >> CHUNK_SHIFT];
    enum span_kind kind = span_kind(chunk);
    if (kind != SPAN_SLOTS && kind != SPAN_LARGE)
        return false;
    struct span *span = &heap->spans[chunk->first];
    size_t index = 0;
    if (kind == SPAN_SLOTS) {
        const struct size_class *class = &size_classes[span->size_class];
        index = size_class_index(class->reciprocal, word - span_range(heap, span).start);
        if (index >= class->slots)
            return false;
    }
    *slot = span_slot(heap, span, index);
    return true;
}

static bool is_mapped(const struct span *chunk)
{
    return chunk->backing != BACKING_UNMAPPED;
}

void heap_each_mapped(const struct heap *heap, void (*visit)(void *, struct range), void *argument)
{
    size_t count = heap_chunk_count(heap);
    for (size_t first = 0, end; first < count; first = end + REGION_CHUNKS) {
        /* [regions-map-whole] makes the last chunk of a region speak for all of it. */
        for (end = first; end < count && is_mapped(&heap->spans[end + REGION_CHUNKS - 1]);)
            end += REGION_CHUNKS;
        if (end > first)
            visit(argument, chunk_range(heap, first, end - first));
    }
}

void heap_each_block(const struct heap *heap, void (*visit)(void *, const struct slot *),
                     void *argument)
{
    for (size_t chunk = 0; chunk < heap_chunk_count(heap); chunk++) {
        struct span *span = &heap->spans[chunk];
        if (span_kind(span) < SPAN_SLOTS || span->first != chunk)
            continue;
        for (size_t i = 0, count = span_slot_count(span); i < count; i++) {
            if (state_load(&span->states[i]) & SLOT_LIVE_BIT) {
                struct slot slot = span_slot(heap, span, i);
                visit(argument, &slot);
            }
        }
    }
}
