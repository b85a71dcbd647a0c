/* The heap's invariants, checked from first principles. */
#include "collector/heap/heap.h"

#include "base/check.h"
#include "collector/heap/chunks.h"

struct totals {
    size_t used_chunks, dirty_chunks, free_spans, listed_spans, used_bytes;
};

static void verify_free(const struct heap *heap, const struct span *span, struct totals *totals)
{
    size_t dirty = 0, after = span_index(heap, span) + span->chunks;
    for (size_t i = 0; i < span->chunks; i++)
        dirty += span[i].backing == BACKING_DIRTY;
    TG_CHECK(dirty == span->dirty_chunks);
    TG_CHECK(span[span->chunks - 1].first == span->first);
    /* [free-spans-merge] */
    TG_CHECK(after == heap_chunk_count(heap) || span_kind(&heap->spans[after]) != SPAN_FREE);
    totals->dirty_chunks += dirty;
    totals->free_spans++;
}

static void verify_slots(const struct span *span, struct totals *totals)
{
    const struct size_class *class = &size_classes[span->size_class];
    size_t free_slots = 0;
    for (size_t i = 0; i < class->state_bytes; i++) {
        uint8_t state = state_load(&span->states[i]);
        /* [tail-taken] */
        TG_CHECK(i < class->slots || state == SLOT_TAKEN);
        free_slots += !(state & SLOT_TAKEN);
    }
    TG_CHECK(free_slots == span->free_slots && span->chunks == class->chunks);
    /* [span-closed] */
    free_slots = span->access == SPAN_OPEN ? free_slots : 0;
    totals->listed_spans += free_slots > 0;
    totals->used_bytes += (class->slots - free_slots) * class->slot_bytes;
}

static size_t verify_list(const struct heap *heap, const struct span_list *list,
                          enum span_kind kind)
{
    size_t count = 0;
    uint32_t previous = 0;
    for (uint32_t at = list->head; at; previous = at, at = heap->spans[at].next, count++)
        TG_CHECK(span_kind(&heap->spans[at]) == kind && heap->spans[at].previous == previous);
    TG_CHECK(list->tail == previous);
    return count;
}

static void verify_lists(const struct heap *heap, const struct totals *totals)
{
    size_t free_spans = 0, listed_spans = 0;
    for (size_t dirty = 0; dirty < 2; dirty++) {
        for (size_t bin = 0; bin < FREE_BIN_COUNT; bin++) {
            size_t count = verify_list(heap, &heap->chunks.bins[dirty][bin], SPAN_FREE);
            TG_CHECK((heap->chunks.filled_bins[dirty] >> bin & 1) == (count > 0));
            free_spans += count;
        }
    }
    ptrdiff_t used_bytes = heap->used_bytes;
    for (const struct arena *arena = heap->arenas; arena < heap->arenas + heap->arena_count;
         arena++) {
        used_bytes += arena->pending_bytes;
        for (size_t i = 0; i < CLASS_COUNT; i++)
            listed_spans += verify_list(heap, &arena->partial[i], SPAN_SLOTS) +
                            verify_list(heap, &arena->empty[i], SPAN_SLOTS);
    }
    TG_CHECK(free_spans == totals->free_spans && listed_spans == totals->listed_spans);
    TG_CHECK((size_t)used_bytes == totals->used_bytes);
}

void heap_verify(const struct heap *heap)
{
    struct totals totals = {0};
    for (size_t chunk = 0; chunk < heap_chunk_count(heap);) {
        const struct span *span = &heap->spans[chunk];
        enum span_kind kind = span_kind(span);
        if (kind == SPAN_FOREIGN || kind == SPAN_PURGING) {
            chunk++;
            continue;
        }
        TG_CHECK(span->first == chunk && span->chunks > 0);
        for (size_t i = 0; i < span->chunks; i++) {
            TG_CHECK(span_kind(&span[i]) == kind);
            TG_CHECK(kind == SPAN_FREE ||
                     (span[i].first == chunk && span[i].backing != BACKING_UNMAPPED));
        }
        if (kind == SPAN_FREE)
            verify_free(heap, span, &totals);
        else
            totals.used_chunks += span->chunks;
        if (kind == SPAN_SLOTS)
            verify_slots(span, &totals);
        if (kind == SPAN_LARGE)
            totals.used_bytes += (size_t)span->chunks * CHUNK_BYTES;
        chunk += span->chunks;
    }
    TG_CHECK(totals.used_chunks == heap->chunks.used && totals.dirty_chunks == heap->chunks.dirty);
    verify_lists(heap, &totals);
}
