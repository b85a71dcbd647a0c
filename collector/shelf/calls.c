#include "collector/shelf/calls.h"

#include "collector/heap/chunks.h"

struct chunk_run shelf_hold(struct shelf *shelf, struct range range)
{
    struct heap *heap = shelf->heap;
    struct chunk_run run = chunks_meeting(heap, range, heap_chunk_count(heap));
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        atomic_fetch_add(&heap->spans[chunk].callers, 1);
        atomic_fetch_and(&heap->spans[chunk].shelving, (uint8_t)~CHUNK_CALM);
    }
    /* Waits out a copy that is under way. */
    if (run.end > run.first && !lock_is_held_here()) {
        lock_acquire(&shelf->writing_lock);
        lock_release(&shelf->writing_lock);
    }
    return run;
}

void shelf_release(struct shelf *shelf, struct chunk_run held)
{
    for (size_t chunk = held.first; chunk < held.end; chunk++)
        atomic_fetch_sub(&shelf->heap->spans[chunk].callers, 1);
}

static bool any_is_shelved(const struct heap *heap, struct chunk_run run)
{
    while (run.first < run.end && !chunk_is_shelved(&heap->spans[run.first]))
        run.first++;
    return run.first < run.end;
}

bool shelf_meets(const struct shelf *shelf, struct range range)
{
    const struct heap *heap = shelf->heap;
    return any_is_shelved(heap, chunks_meeting(heap, range, heap_chunk_count(heap)));
}

/* A chunk that is only partly covered stays shelved. Its new pages then count as come back. */
bool shelf_discard(struct shelf *shelf, struct range pages)
{
    struct heap *heap = shelf->heap;
    struct chunk_run all = chunks_meeting(heap, pages, heap_chunk_count(heap));
    for (size_t first = all.first, end; first < all.end; first = end + 1) {
        for (end = first; end < all.end && chunk_is_shelved(&heap->spans[end]);)
            end++;
        struct range part = range_overlap(pages, chunk_range(heap, first, end - first));
        if (end > first && !os_map_over(part))
            return false;
        for (size_t chunk = first; chunk < end; chunk++)
            if (pages_meeting(heap, chunk, part) == ALL_PAGES)
                chunk_set_shelved(heap, &heap->spans[chunk], false);
    }
    return true;
}

void shelf_forget(struct shelf *shelf)
{
    for (size_t chunk = 0; chunk < heap_chunk_count(shelf->heap); chunk++)
        atomic_fetch_and(&shelf->heap->spans[chunk].shelving, (uint8_t)~CHUNK_RECORDED);
}

/* The pages may be copied after all. A chunk that is wrongly taken as shelved comes to no harm. */
void shelf_before_move(struct shelf *shelf, struct chunk_run to, struct chunk_run from)
{
    struct span *spans = shelf->heap->spans;
    for (size_t i = 0; i < min_size(from.end - from.first, to.end - to.first); i++) {
        if (chunk_is_shelved(&spans[from.first + i])) {
            chunk_set_shelved(shelf->heap, &spans[to.first + i], true);
            atomic_fetch_and(&spans[to.first + i].shelving, (uint8_t)~CHUNK_RECORDED);
            spans[to.first].access = SPAN_SHELVED;
        }
    }
}

static bool has_flag(const struct heap *heap, size_t chunk, uint8_t flags)
{
    return chunk < heap_chunk_count(heap) && (atomic_load(&heap->spans[chunk].shelving) & flags);
}

/* A hole in the middle of a file's mapping makes three of it. */
static bool may_split(struct shelf *shelf, size_t first, size_t end)
{
    bool splits = has_flag(shelf->heap, first - 1, CHUNK_SHELVED | CHUNK_SET_ASIDE) &&
                  has_flag(shelf->heap, end, CHUNK_SHELVED | CHUNK_SET_ASIDE);
    return !splits || atomic_fetch_sub(&shelf->mapping_room, 2) >= 2;
}

bool shelf_vacate(void *argument, size_t first, size_t count, enum backing *backing)
{
    struct shelf *shelf = argument;
    struct heap *heap = shelf->heap;
    bool shelved = has_flag(heap, first, CHUNK_SET_ASIDE) ||
                   any_is_shelved(heap, (struct chunk_run){first, first + count});
    bool vacated = !shelved || (may_split(shelf, first, first + count) &&
                                os_map_over(chunk_range(heap, first, count)));
    for (struct span *chunk = heap->spans + first; chunk < heap->spans + first + count; chunk++) {
        chunk_set_shelved(heap, chunk, false);
        atomic_store(&chunk->shelving, vacated ? 0 : CHUNK_SET_ASIDE);
        if (!vacated)
            atomic_store(&chunk->kind, SPAN_PURGING);
    }
    if (shelved)
        *backing = BACKING_CLEAN;
    return vacated;
}

void shelf_vacate_late(struct shelf *shelf, size_t chunk)
{
    struct heap *heap = shelf->heap;
    size_t end = chunk;
    while (has_flag(heap, end, CHUNK_SET_ASIDE))
        end++;
    heap->chunks.used += end - chunk;
    if (end > chunk)
        chunks_give(heap, chunk, end - chunk, BACKING_DIRTY, false);
}
