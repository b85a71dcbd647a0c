/* Which chunks are lost, by the marks. A span that is mostly lost is closed, so that it empties of
 * live blocks. Nothing here reads a block. */
#include "collector/heap/arena.h"
#include "collector/shelf/records.h"

static bool is_calm(const struct span *chunk)
{
    return atomic_load(&chunk->shelving) & CHUNK_CALM;
}

static void set_lost(struct shelf *shelf, const struct span *span, bool lost)
{
    size_t end = min_size(span->first + span->chunks, shelf->records.count);
    for (size_t chunk = span->first; chunk < end; chunk++) {
        shelf->records.items[chunk].lost = lost;
        shelf->records.items[chunk].kept = 0;
    }
}

static void keep_pages(struct shelf *shelf, struct range block)
{
    struct chunk_run run = chunks_meeting(shelf->heap, block, shelf->records.count);
    for (size_t chunk = run.first; chunk < run.end; chunk++)
        shelf->records.items[chunk].kept |= pages_meeting(shelf->heap, chunk, block);
}

/* A slot in a thread's cache counts as live, since it may become a block at any time. */
static struct census take_census(struct shelf *shelf, struct span *span,
                                 const _Atomic uint8_t *span_marks)
{
    const struct shelf_record *record = &shelf->records.items[span->first];
    struct census census = {
        .slots = span_slot_count(span),
        .pages = (size_t)span->chunks * PAGES_PER_CHUNK,
        .closed = span->access != SPAN_OPEN,
        .was_half_lost = record->half_lost,
        .earlier_live_slots = record->live_slots,
    };
    for (size_t i = 0; i < census.slots; i++) {
        uint8_t state = state_load(&span->states[i]);
        if (state_load(&span_marks[i]) == MARK_WHITE && (state & SLOT_LIVE_BIT)) {
            census.lost_slots++;
        } else if (state & SLOT_TAKEN) {
            struct slot slot = span_slot(shelf->heap, span, i);
            keep_pages(shelf, slot_range(&slot));
            census.live_slots++;
        }
    }
    for (size_t i = 0; i < span->chunks; i++)
        census.live_pages += pages_bytes(record[i].kept) / SHELF_PAGE_BYTES;
    return census;
}

/* The audit wants every condemned block watched that can be, whatever that wastes. */
static enum span_fate fate_of(const struct shelf *shelf, struct census census)
{
    if (shelf->collector->audit && census.lost_slots && census.lost_slots >= census.live_slots &&
        census.live_pages < census.pages)
        return FATE_SHELVED;
    return shelving_fate(census, shelf->plan.thorough);
}

static size_t judge_slots(struct shelf *shelf, struct span *span, const _Atomic uint8_t *span_marks)
{
    struct shelf_record *record = &shelf->records.items[span->first];
    struct census census = take_census(shelf, span, span_marks);
    enum span_fate fate = fate_of(shelf, census);
    if (fate == FATE_OPEN)
        arena_open(shelf->heap, span);
    else
        arena_close(shelf->heap, span);
    record->half_lost = census.lost_slots >= census.slots / 2;
    record->live_slots = (uint16_t)census.live_slots;
    for (size_t i = 0; i < span->chunks; i++) {
        record[i].lost = fate == FATE_SHELVED;
        record[i].kept = fate == FATE_SHELVED ? record[i].kept : 0;
    }
    return fate == FATE_SHELVED ? census.lost_slots * size_classes[span->size_class].slot_bytes : 0;
}

/* The pages that a shelved span has kept go too, once their blocks are freed or lost. */
static void judge_kept(struct shelf *shelf, struct span *span, const _Atomic uint8_t *span_marks)
{
    struct shelf_record *records = &shelf->records.items[span->first];
    for (size_t i = 0; i < span->chunks; i++)
        records[i].kept = 0;
    for (size_t i = 0; i < span_slot_count(span); i++) {
        struct slot slot = span_slot(shelf->heap, span, i);
        bool is_block = slot_is_block(&slot);
        if (is_block ? state_load(&span_marks[i]) == MARK_MARKED
                     : state_load(slot.state) & SLOT_TAKEN)
            keep_pages(shelf, slot_range(&slot));
    }
    page_set any = 0;
    for (size_t i = 0; i < span->chunks; i++)
        any |= records[i].kept &= records[i].present;
    if (!any)
        atomic_fetch_and(&span->shelving, (uint8_t)~CHUNK_KEEPS);
}

/* With the span's lock. */
static size_t judge_span(struct shelf *shelf, struct span *span, const _Atomic uint8_t *span_marks)
{
    if (span->access == SPAN_SHELVED) {
        judge_kept(shelf, span, span_marks);
        return 0;
    }
    bool has_white = marks_any_white(span_marks, span_slot_count(span));
    set_lost(shelf, span, has_white);
    if (span_kind(span) == SPAN_LARGE)
        return has_white ? (size_t)span->chunks * CHUNK_BYTES : 0;
    return has_white || span->access == SPAN_CLOSED ? judge_slots(shelf, span, span_marks) : 0;
}

size_t shelf_judge(struct shelf *shelf)
{
    struct heap *heap = shelf->heap;
    const struct marks *marks = &shelf->collector->marks;
    size_t lost_bytes = 0, count = min_size(marks_chunk_count(marks), shelf->records.count);
    for (size_t chunk = 1; shelf->has_looked && chunk < count; chunk++) {
        const struct mark_entry *entry = &marks->entries[chunk];
        struct span *span = &heap->spans[chunk];
        if (entry->first_chunk != chunk ||
            (span->access == SPAN_SHELVED && shelf->collector->audit))
            continue;
        bool large = entry->size_and_flags & ENTRY_LARGE;
        struct lock *lock = large ? &heap->chunks.lock : &heap->arenas[span->arena].lock;
        shelf_lock(shelf, lock);
        /* The program runs, and may have freed the span that was marked. */
        if (is_calm(span) && span_kind(span) == (large ? SPAN_LARGE : SPAN_SLOTS) &&
            span->first == chunk && chunk + span->chunks <= count &&
            (large || (lock == &heap->arenas[span->arena].lock &&
                       span_slot(heap, span, 0).bytes == entry_slot_bytes(entry)))) {
            size_t bytes = judge_span(shelf, span, entry_marks(marks, entry));
            lost_bytes += shelf->records.items[chunk].returns ? 0 : bytes;
        }
        shelf_unlock(shelf, lock);
    }
    return lost_bytes;
}
