/* The marks of one cycle: a byte for each slot, and a table that finds it from an address.
 *
 * Whitening copies the heap's layout here, so the marker reads none of the heap's own metadata,
 * which the program may be changing. Only what was a block then is white. Anything allocated later
 * has no mark and so is kept. [white-is-garbage] Once marking ends, a block that is still white
 * was unreachable in a stop. It stays so, and may be swept at leisure.
 *
 * [marks-are-fenced] The bytes before and after the marks of a span are MARK_NONE. */
#pragma once

#include "base/world.h"
#include "collector/heap/heap.h"

/* A marked block is grey while it is on a work list, and black after. A waiting one is grey too:
 * its span is in a backlog. A due one is black, but only for the sake of its finalizer. */
enum { MARK_NONE, MARK_WHITE, MARK_MARKED, MARK_WAITING = 4, MARK_DUE = 8 };

enum {
    ENTRY_LARGE = 1,   /* the size counts chunks, not granules */
    ENTRY_CAREFUL = 2, /* a plain load from one of its blocks could fault */
    ENTRY_FRAGILE = 4, /* and the program may have changed its protection */
    ENTRY_TYPED = 8,   /* with ENTRY_CAREFUL: its blocks are pointer-free, or traced */
    ENTRY_SIZE_SHIFT = 4,
};

/* One per chunk. All zero, where there was no span, leads to a mark that is never white. */
struct mark_entry {
    uint32_t reciprocal;
    uint32_t size_and_flags;
    uint32_t first_chunk;
    uint32_t first_line; /* of marks, in units of STATE_LINE_BYTES */
};

/* What marking found out. It lies with the marks, where a clone can write it. */
struct marks_summary {
    _Alignas(STATE_LINE_BYTES) size_t scanned_bytes;
    uintptr_t missed; /* a reachable block that the verifier found white, or 0 */
    bool has_due;     /* some block may have MARK_DUE */
};

struct marks {
    struct range heap;
    struct marks_summary *summary;
    struct mark_entry *entries;
    _Atomic uint8_t *bytes;
    bool shared;
    bool has_whole_words;        /* [whole-words] */
    const struct heap *attached; /* if its spans have been told of their marks */
    bool skips_shelf;            /* a shelved span has no marks, unless it is CHUNK_KEEPS */
};

/* Shared marks can be filled in by a clone. False when memory is exhausted. */
bool marks_create(struct marks *marks, const struct heap *heap, bool shared);
void marks_destroy(struct marks *marks);

/* Makes every block white. Under [layout-held] the program may be running, and the spans are told
 * of their marks; otherwise every lock is held. Returns whether any block is kept. */
bool marks_whiten(struct marks *marks, struct heap *heap);

/* Undoes what whitening under [layout-held] did to the spans. Call it with no lock held. */
void marks_detach(struct marks *marks, struct heap *heap);

/* In a stop or in the clone: flags the spans that are not plain memory any more. */
void marks_flag_fragile(struct marks *marks, struct world *world);

static inline bool marks_skip(const struct marks *marks, const struct span *span)
{
    return marks->skips_shelf && span->access == SPAN_SHELVED;
}

static inline size_t marks_chunk_count(const struct marks *marks)
{
    return range_bytes(marks->heap) / CHUNK_BYTES;
}

static inline size_t entry_slot_bytes(const struct mark_entry *entry)
{
    size_t size = entry->size_and_flags >> ENTRY_SIZE_SHIFT;
    return size * (entry->size_and_flags & ENTRY_LARGE ? CHUNK_BYTES : GRANULE_BYTES);
}

static inline size_t entry_slot_count(const struct mark_entry *entry)
{
    return entry->size_and_flags & ENTRY_LARGE
               ? 1
               : size_classes[size_class_of(entry_slot_bytes(entry) - 1)].slots;
}

static inline _Atomic uint8_t *entry_marks(const struct marks *marks,
                                           const struct mark_entry *entry)
{
    return marks->bytes + (size_t)entry->first_line * STATE_LINE_BYTES;
}

/* The mark of the slot that holds any address. */
static inline _Atomic uint8_t *marks_find(const struct marks *marks, uintptr_t address)
{
    if (!range_holds(marks->heap, address))
        return marks->bytes;
    size_t offset = address - marks->heap.start;
    const struct mark_entry *entry = &marks->entries[offset >> CHUNK_SHIFT];
    return entry_marks(marks, entry) +
           size_class_index(entry->reciprocal, offset - (size_t)entry->first_chunk * CHUNK_BYTES);
}

/* The slot that holds any address, or an empty range at 0 where there was no span. */
static inline struct range marks_slot_at(const struct marks *marks, uintptr_t address)
{
    size_t offset = address - marks->heap.start;
    if (!range_holds(marks->heap, address) || !marks->entries[offset >> CHUNK_SHIFT].first_line)
        return (struct range){0};
    const struct mark_entry *entry = &marks->entries[offset >> CHUNK_SHIFT];
    size_t span = (size_t)entry->first_chunk * CHUNK_BYTES, bytes = entry_slot_bytes(entry);
    uintptr_t start =
        marks->heap.start + span + size_class_index(entry->reciprocal, offset - span) * bytes;
    return (struct range){start, start + bytes};
}

static inline bool marks_is_white(const struct marks *marks, uintptr_t address)
{
    return state_load(marks_find(marks, address)) == MARK_WHITE;
}

static inline bool marks_any_white(const _Atomic uint8_t *span_marks, size_t slots)
{
    for (size_t first = 0; first < slots; first += STATE_LINE_BYTES) {
        uint64_t all = 0;
#pragma GCC unroll 8
        for (size_t at = 0; at < STATE_LINE_BYTES; at += 8)
            all |= eight_load(span_marks + first + at);
        if (all & EACH_BYTE(MARK_WHITE))
            return true;
    }
    return false;
}

/* Whether only the world's read() is sure not to fault on this block. */
static inline bool marks_is_careful(const struct marks *marks, struct range block)
{
    if (range_bytes(block) > os_page_bytes())
        return true;
    size_t chunk = (block.start - marks->heap.start) >> CHUNK_SHIFT;
    return chunk < marks_chunk_count(marks) &&
           (marks->entries[chunk].size_and_flags & ENTRY_FRAGILE);
}

/* Visits the white blocks that have all of `state_bits` from slot_flag(), in address order. */
void marks_each_white(const struct marks *marks, struct heap *heap, uint8_t state_bits,
                      void (*visit)(void *, const struct slot *), void *argument);
