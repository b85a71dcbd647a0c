#include "collector/sweep.h"

#include "collector/heap/arena.h"
#include "collector/heap/block.h"
#include "collector/heap/large.h"

#include <string.h>

enum { MOST_POISON_BYTES = LARGEST_SLOT_BYTES };

static void prepare_span(struct heap *heap, struct span *span, _Atomic uint8_t *span_marks,
                         bool fragile, bool poison)
{
    for (size_t i = 0, slots = span_slot_count(span); i < slots; i++) {
        struct slot slot = span_slot(heap, span, i);
        if (state_load(&span_marks[i]) != MARK_WHITE || !slot_is_block(&slot))
            continue;
        if (fragile && !block_make_plain(&slot))
            state_store(&span_marks[i], MARK_MARKED);
        else if (poison && !fragile)
            memset((void *)slot.start, SWEEP_POISON, min_size(slot.bytes, MOST_POISON_BYTES));
    }
}

/* A bit for each lost block in a line of marks. */
static uint64_t lost_in(const _Atomic uint8_t *marks, const slot_state *states)
{
    uint64_t lost = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < STATE_LINE_BYTES; at += 8)
        lost |= eight_as_bits(eight_load(marks + at) & eight_load(states + at) >> 7) << at;
    return lost;
}

/* Fills the items that have a bit. Blocks that were made together are mostly lost together, so it
 * goes by runs. */
static void fill_runs(uintptr_t items, size_t item_bytes, uint64_t bits, int value)
{
    while (bits) {
        uint64_t beyond = bits + (bits & -bits);
        size_t first = (size_t)__builtin_ctzll(bits),
               end = beyond ? (size_t)__builtin_ctzll(beyond) : 64;
        memset((void *)(items + first * item_bytes), value, (end - first) * item_bytes);
        bits &= beyond;
    }
}

static size_t sweep_slots(struct heap *heap, struct span *span, const _Atomic uint8_t *span_marks,
                          size_t slots, bool zeroes)
{
    struct lock *lock = &heap->arenas[span->arena].lock;
    struct slot base = span_slot(heap, span, 0);
    size_t count = 0;
    for (size_t first = 0; zeroes && first < slots; first += STATE_LINE_BYTES)
        fill_runs(base.start + first * base.bytes, base.bytes,
                  lost_in(span_marks + first, base.state + first), 0);
    lock_acquire(lock);
    for (size_t first = 0; first < slots; first += STATE_LINE_BYTES) {
        uint64_t lost = lost_in(span_marks + first, base.state + first);
        count += (size_t)__builtin_popcountll(lost);
        fill_runs((uintptr_t)(base.state + first), 1, lost, SLOT_RECLAIMED);
    }
    bool fresh = zeroes && (span->fresh || !span->free_slots);
    if (count && !arena_settle(heap, span, count, true))
        span->fresh = fresh;
    lock_release(lock);
    return count;
}

static size_t sweep_large(struct heap *heap, struct span *span, bool fragile)
{
    if (!(state_load(&span->large_state) & SLOT_LIVE_BIT))
        return 0;
    state_store(&span->large_state, SLOT_RECLAIMED);
    if (fragile)
        span_alter_pages(span);
    large_give(heap, span, true);
    return 1;
}

struct swept sweep(struct heap *heap, const struct marks *marks, enum sweep_fill fill,
                   const _Atomic bool *abandoned)
{
    bool poison = fill == FILL_POISON;
    struct swept swept = {0};
    for (size_t chunk = 1; chunk < marks_chunk_count(marks) && !*abandoned; chunk++) {
        const struct mark_entry *entry = &marks->entries[chunk];
        if (entry->first_chunk != chunk)
            continue;
        _Atomic uint8_t *span_marks = entry_marks(marks, entry);
        size_t slots = entry_slot_count(entry);
        if (!marks_any_white(span_marks, slots))
            continue;
        struct span *span = &heap->spans[chunk];
        bool large = entry->size_and_flags & ENTRY_LARGE;
        /* Only a program that hid a pointer can have freed a white block, and its span with it. */
        if (span_kind(span) != (large ? SPAN_LARGE : SPAN_SLOTS) || span->first != chunk ||
            span_slot(heap, span, 0).bytes != entry_slot_bytes(entry))
            continue;
        /* A lost block may have a guard page, which its next owner must not meet. */
        bool fragile = (entry->size_and_flags & ENTRY_FRAGILE) || span_is_altered(span);
        if (poison || (fragile && !large))
            prepare_span(heap, span, span_marks, fragile, poison);
        /* A bigger block may be sparse. */
        bool zeroes = fill == FILL_ZEROS && !fragile && entry_slot_bytes(entry) <= os_page_bytes();
        size_t blocks = large ? sweep_large(heap, span, fragile)
                              : sweep_slots(heap, span, span_marks, slots, zeroes);
        swept.blocks += blocks;
        swept.bytes += blocks * entry_slot_bytes(entry);
    }
    return swept;
}
