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

static uint64_t lost_among(const _Atomic uint8_t *eight_marks, const slot_state *eight_states)
{
    return eight_load(eight_marks) & eight_load(eight_states) >> 7 & EACH_BYTE(MARK_WHITE);
}

static void zero_lost(struct heap *heap, struct span *span, const _Atomic uint8_t *span_marks,
                      size_t slots)
{
    struct slot base = span_slot(heap, span, 0);
    size_t run = 0, run_end = 0;
    for (size_t first = 0; first < slots; first += 8) {
        for (uint64_t lost = lost_among(span_marks + first, base.state + first); lost;
             lost &= lost - 1) {
            size_t index = first + (size_t)__builtin_ctzll(lost) / 8;
            if (index != run_end) {
                memset((void *)(base.start + run * base.bytes), 0, (run_end - run) * base.bytes);
                run = index;
            }
            run_end = index + 1;
        }
    }
    memset((void *)(base.start + run * base.bytes), 0, (run_end - run) * base.bytes);
}

static size_t sweep_slots(struct heap *heap, struct span *span, const _Atomic uint8_t *span_marks,
                          size_t slots, bool zeroes)
{
    struct lock *lock = &heap->arenas[span->arena].lock;
    size_t count = 0;
    if (zeroes)
        zero_lost(heap, span, span_marks, slots);
    lock_acquire(lock);
    slot_state *states = span->states;
    for (size_t first = 0; first < slots; first += 8) {
        uint64_t lost = lost_among(span_marks + first, states + first);
        count += lost * EACH_BYTE(1) >> 56;
        if (lost == EACH_BYTE(MARK_WHITE))
            eight_store(states + first, EACH_BYTE(SLOT_RECLAIMED));
        else
            for (; lost; lost &= lost - 1)
                state_store(states + first + __builtin_ctzll(lost) / 8, SLOT_RECLAIMED);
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
