#include "collector/traced.h"

/* A bigger block could be unmapped under the reader. */
static bool needs_stop(const struct heap *heap, const struct slot *slot)
{
    return !heap->types.of[slot->span->type].is_concurrent || slot->bytes > os_page_bytes();
}

void traced_scan(void *argument, struct range block, struct tracegc_marker *marker)
{
    struct collector *collector = argument;
    const struct heap *heap = collector->heap;
    struct slot slot;
    /* The program may have freed it since it was reached. */
    if ((range_bytes(block) > os_page_bytes() && !collector->stopped) ||
        !heap_resolve(heap, block.start, &slot) || !slot_is_block(&slot) ||
        slot.span->type < FIRST_TRACED_TYPE)
        return;
    trace_fn *trace = heap->types.of[slot.span->type].trace;
    if (!needs_stop(heap, &slot)) {
        trace((void *)slot.start, slot.bytes, marker);
    } else if (collector->stopped) {
        lock_acquire(&collector->trace_lock);
        trace((void *)slot.start, slot.bytes, marker);
        lock_release(&collector->trace_lock);
    }
}

static void add_span(struct collector *collector, struct span *span)
{
    for (size_t i = 0, count = span_slot_count(span); i < count; i++) {
        struct slot slot = span_slot(collector->heap, span, i);
        if (!needs_stop(collector->heap, &slot))
            return;
        if (slot_is_block(&slot) && !marks_is_white(&collector->marks, slot.start))
            marker_add_traced(&collector->marker, slot_range(&slot));
    }
}

void traced_add_roots(struct collector *collector)
{
    struct heap *heap = collector->heap;
    if (collector->trace_roots)
        collector->trace_roots(marker_of_driver(&collector->marker));
    if (!heap->types.traced_count || !collector->marks.summary->scanned_bytes)
        return;
    for (size_t chunk = 0; chunk < heap_chunk_count(heap); chunk++) {
        struct span *span = &heap->spans[chunk];
        if (span_kind(span) >= SPAN_SLOTS && span->first == chunk &&
            span->type >= FIRST_TRACED_TYPE)
            add_span(collector, span);
    }
}
