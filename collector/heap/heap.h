/* The heap: one range of addresses, chosen but not reserved, and mapped as it is needed.
 *
 * The range is cut into chunks. A span is a run of chunks that holds slots of one size class, or
 * one large slot. An allocated slot is a block. All metadata lies beside the range, and a free
 * slot holds none, so a program that overruns a block cannot derail the allocator. Only scrubbing
 * and the sweep write to a slot that is no block.
 *
 * Each slot has a state byte, which alone says whether it is a block. One store changes it, made
 * while the slot's address is in a register, so a thread may be stopped at any instruction
 * outside a lock.
 *
 * Locks nest in this order: caches_lock, an arena's lock, chunks.lock. */
#pragma once

#include "base/lock.h"
#include "base/own.h"
#include "collector/heap/modes.h"
#include "collector/heap/size_class.h"
#include "collector/heap/types.h"

typedef _Atomic uint8_t slot_state;

enum {
    SLOT_FREE = 0,
    SLOT_TAKEN = 0x40, /* out of its span: in a cache, unless it is live too */
    SLOT_LIVE_BIT = 0x80,
    SLOT_LIVE = SLOT_LIVE_BIT | SLOT_TAKEN,
    /* Any of these on a live slot sends free() down its slow path. */
    SLOT_SAMPLED = 0x01,    /* inspect/samples.c has its allocation site */
    SLOT_KEPT = 0x02,       /* it is a root */
    SLOT_CONDEMNED = 0x04,  /* the audit would have reclaimed it */
    SLOT_SINGLE_USE = 0x10, /* under the check: no other block may ever have its slot */
    SLOT_WATCHED = 0x20,    /* it has had a finalizer, or held a weak link */
    /* On a slot that is not live: the collector took it from its last owner. */
    SLOT_RECLAIMED = 0x08,
};

enum span_kind {
    SPAN_FOREIGN, /* not ours, or not yet: someone else's mapping may be here */
    SPAN_FREE,
    SPAN_PURGING, /* free, but out of the lists while its memory goes back */
    SPAN_SLOTS,
    SPAN_LARGE,
};

enum backing {
    BACKING_UNMAPPED,
    BACKING_CLEAN, /* reads as zeros */
    BACKING_DIRTY,
};

/* One per chunk. Chunk 0 is foreign, so 0 ends a list. */
struct span {
    /* Of every chunk. Written under chunks.lock. */
    _Atomic uint8_t kind; /* released after the rest of the span is set up */
    uint8_t backing;
    bool purged;              /* since it was last used */
    bool reclaimed;           /* it is free because of the collector */
    bool huge;                /* on the first chunk of a region: we asked for a huge page */
    _Atomic uint8_t shelving; /* CHUNK_ flags */
    _Atomic uint16_t callers; /* calls of the program that name it, and are under way */
    uint32_t first;           /* the span's first chunk; in a free span, only at its two ends */

    /* Of a span's first chunk. With slots, written under the arena's lock. */
    uint32_t chunks;
    uint32_t next, previous;
    uint32_t asked_chunks; /* of a large one; the rest are room to grow */
    uint32_t dirty_chunks; /* of a free span, or of another when it was taken */
    uint16_t free_slots;
    uint16_t cursor; /* where the search for free slots goes on, in lines of states */
    uint8_t size_class, arena, type;
    bool fresh;             /* its free slots hold zeros */
    uint8_t pages;          /* enum span_pages */
    _Atomic uint8_t access; /* enum span_access */
    slot_state large_state;
    slot_state flags; /* all that slot_flag() has given any of its blocks */
    slot_state *states;
    /* [free-is-unmarked] While the program runs beside the marker: the span's marks, so that a
     * slot loses its mark as it returns to the span. */
    _Atomic uint8_t *_Atomic marks;
    void *_Atomic notes; /* for inspect/notes.c; null when the span is made */
};

/* One per chunk: all that free() needs. All zero unless the chunk is of a cached class. */
struct shortcut {
    slot_state *states;
    /* A little over 2^64 / slot_bytes. Its low bits, which matter to no quotient, carry the class
     * and the slot's size. */
    uint64_t reciprocal;
};

static inline struct shortcut shortcut_for(slot_state *states, unsigned size_class)
{
    uint64_t slot_bytes = size_classes[size_class].slot_bytes;
    return (struct shortcut){states, (((uint64_t)1 << 40) / slot_bytes + 1) << 24 |
                                         slot_bytes << 8 | size_class};
}

struct span_list {
    uint32_t head, tail;
};

/* Threads are spread over arenas, so that they share neither locks nor cache lines. */
struct arena {
    _Alignas(64) struct lock lock;
    uint8_t type;            /* of all its blocks */
    unsigned threads;        /* under caches_lock */
    bool apart;              /* no thread has it, and its slots never enter a cache */
    ptrdiff_t pending_bytes; /* not yet added to used_bytes */
    struct span_list partial[CLASS_COUNT], empty[CLASS_COUNT];
};

enum { MOST_ARENAS = 64, FREE_BIN_COUNT = 64 };

struct chunks {
    _Alignas(64) struct lock lock;
    /* Free spans by size; [1] has those with a dirty chunk. */
    struct span_list bins[2][FREE_BIN_COUNT];
    uint64_t filled_bins[2];
    _Atomic size_t used, dirty; /* counted in chunks */

    size_t needed_again;  /* chunks that were purged too soon, so as many are kept dirty */
    size_t locked_chunks; /* dirty chunks to put up with, since the program locks its memory */
    uint64_t purged_at_ns, decayed_at_ns;
    struct range probe; /* a big span in small pages, to learn whether such spans get filled */
    size_t huge_credit; /* in chunks */
    /* The region that small slots last entered in a huge page, and how far the next are ready. */
    _Atomic size_t frontier, ready_end;
    size_t small_paged; /* chunks that get no huge pages, for whoever wants more than is usual */

    struct slab state_slab;
    void *spare_states[MOST_STATE_BYTES / STATE_LINE_BYTES + 1];
};

/* Runs under chunks.lock as chunks become free, and may change what they are said to hold. False
 * keeps them out of use. */
struct vacating {
    bool (*_Atomic run)(void *argument, size_t first, size_t count, enum backing *backing);
    void *argument;
};

struct heap {
    uintptr_t base;
    size_t most_chunks;
    _Atomic size_t chunk_count; /* released after their spans and shortcuts are set up */
    struct span *spans;
    struct shortcut *shortcuts;

    struct heap_modes modes;
    struct vacating vacating;
    _Atomic size_t shelved_bytes;
    /* Free memory that the collector expects to be needed before its next cycle. */
    _Atomic size_t reserve_bytes;

    _Alignas(64) _Atomic ptrdiff_t used_bytes; /* in taken slots, give or take what is pending */

    struct lock caches_lock;
    struct cache *caches, *idle_caches, *suspect;
    _Atomic size_t cache_count; /* of those that a thread has */
    struct slab cache_slab;
    _Atomic unsigned arena_count;

    struct chunks chunks;
    struct arena arenas[MOST_ARENAS + MOST_TYPES];
    struct heap_types types;
};

/* A slot that is out of its span. */
struct taken {
    void *block;
    slot_state *state;
};

struct slot {
    uintptr_t start;
    size_t bytes;
    slot_state *state;
    struct span *span;
};

/* How far below its base the heap keeps metadata. */
#define HEAP_METADATA_BYTES (64 * GIB)

/* The heap must be all zero, and the base a multiple of 2 MiB. False if the place is taken. */
bool heap_init(struct heap *heap, uintptr_t base, size_t most_bytes);

/* False, with no lock held, if the deadline passes first. */
bool heap_lock_all(struct heap *heap, uint64_t deadline_ns);
void heap_unlock_all(struct heap *heap);

/* Begins [layout-held]. False if the locks cannot be had by the deadline. */
bool heap_hold_layout(struct heap *heap, uint64_t deadline_ns);

/* The slot that the word points into, in whatever state. Exact for a block that the caller owns,
 * and while every lock is held. */
bool heap_resolve(const struct heap *heap, uintptr_t word, struct slot *slot);

/* Visits the mapped parts of the heap, in order. Needs chunks.lock, or is a mere estimate. */
void heap_each_mapped(const struct heap *heap, void (*visit)(void *, struct range), void *argument);

/* Visits every block in address order. Needs every lock. */
void heap_each_block(const struct heap *heap, void (*visit)(void *, const struct slot *),
                     void *argument);

/* Checks every invariant of spans, lists and counts. Needs every lock. */
void heap_verify(const struct heap *heap);

static inline size_t heap_chunk_count(const struct heap *heap)
{
    return atomic_load_explicit(&heap->chunk_count, memory_order_acquire);
}

static inline struct range heap_range(const struct heap *heap)
{
    return (struct range){heap->base, heap->base + heap_chunk_count(heap) * CHUNK_BYTES};
}

static inline size_t heap_shelved_bytes(const struct heap *heap)
{
    return atomic_load_explicit(&heap->shelved_bytes, memory_order_relaxed);
}

/* Neither this nor the footprint counts what is shelved. */
static inline size_t heap_used_bytes(const struct heap *heap)
{
    ptrdiff_t bytes = atomic_load_explicit(&heap->used_bytes, memory_order_relaxed);
    return size_beyond(bytes > 0 ? (size_t)bytes : 0, heap_shelved_bytes(heap));
}

/* What the heap holds from the system. */
static inline size_t heap_footprint_bytes(const struct heap *heap)
{
    size_t chunks = atomic_load_explicit(&heap->chunks.used, memory_order_relaxed) +
                    atomic_load_explicit(&heap->chunks.dirty, memory_order_relaxed);
    return size_beyond(chunks * CHUNK_BYTES, heap_shelved_bytes(heap));
}

static inline bool heap_layout_is_held(const struct heap *heap)
{
    return mode_of(&heap->modes.layout) == LAYOUT_HELD;
}

static inline bool heap_scrubs_much(const struct heap *heap)
{
    return mode_of(&heap->modes.scrubbing) != SCRUB_SPARINGLY;
}

static inline uint8_t state_load(const slot_state *state)
{
    return atomic_load_explicit(state, memory_order_relaxed);
}

static inline void state_store(slot_state *state, uint8_t value)
{
    atomic_store_explicit(state, value, memory_order_relaxed);
}

/* Eight states, or eight marks, at once. */
#define EACH_BYTE(value) (0x0101010101010101UL * (value))
typedef uint64_t __attribute__((may_alias)) eight_bytes;

static inline uint64_t eight_load(const _Atomic uint8_t *first)
{
    return __atomic_load_n((const eight_bytes *)first, __ATOMIC_RELAXED);
}

static inline void eight_store(_Atomic uint8_t *first, uint64_t value)
{
    __atomic_store_n((eight_bytes *)first, value, __ATOMIC_RELAXED);
}

/* The lowest bit of each of the eight bytes, side by side. */
static inline uint64_t eight_as_bits(uint64_t eight)
{
    return (eight & EACH_BYTE(1)) * 0x0102040810204080 >> 56;
}

/* A bit for each of a line of states or marks that has the flag. */
static ALWAYS_INLINE uint64_t line_test(const _Atomic uint8_t *line, uint8_t flag)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < STATE_LINE_BYTES; at += 8)
        bits |= eight_as_bits(eight_load(line + at) / flag) << at;
    return bits;
}

static inline enum span_kind span_kind(const struct span *span)
{
    return atomic_load_explicit(&span->kind, memory_order_acquire);
}

static inline bool span_is_altered(const struct span *span)
{
    return span->pages == SPAN_PAGES_ALTERED;
}

static inline void span_alter_pages(struct span *span)
{
    TG_ASSERT(span_kind(span) >= SPAN_SLOTS);
    span->pages = SPAN_PAGES_ALTERED;
}

static inline bool chunk_is_shelved(const struct span *chunk)
{
    return atomic_load_explicit(&chunk->shelving, memory_order_relaxed) & CHUNK_SHELVED;
}

static inline bool heap_is_shelved(const struct heap *heap, uintptr_t address)
{
    return range_holds(heap_range(heap), address) &&
           chunk_is_shelved(&heap->spans[(address - heap->base) >> CHUNK_SHIFT]);
}

static inline uint32_t span_index(const struct heap *heap, const struct span *span)
{
    return (uint32_t)(span - heap->spans);
}

static inline struct range chunk_range(const struct heap *heap, size_t first, size_t count)
{
    return (struct range){heap->base + first * CHUNK_BYTES,
                          heap->base + (first + count) * CHUNK_BYTES};
}

static inline struct range span_range(const struct heap *heap, const struct span *span)
{
    return chunk_range(heap, span_index(heap, span), span->chunks);
}

static inline size_t span_slot_count(const struct span *span)
{
    return span_kind(span) == SPAN_LARGE ? 1 : size_classes[span->size_class].slots;
}

static inline struct slot span_slot(const struct heap *heap, struct span *span, size_t index)
{
    struct range range = span_range(heap, span);
    if (span_kind(span) == SPAN_LARGE)
        return (struct slot){range.start, range_bytes(range), &span->large_state, span};
    size_t bytes = size_classes[span->size_class].slot_bytes;
    return (struct slot){range.start + index * bytes, bytes, &span->states[index], span};
}

static inline struct range slot_range(const struct slot *slot)
{
    return (struct range){slot->start, slot->start + slot->bytes};
}

static inline bool slot_is_block(const struct slot *slot)
{
    return state_load(slot->state) & SLOT_LIVE_BIT;
}

/* Adds a flag to a block's state, where marks_each_white() can find it. */
static inline void slot_flag(const struct slot *slot, uint8_t flag)
{
    if (!(state_load(&slot->span->flags) & flag))
        atomic_fetch_or(&slot->span->flags, flag);
    if (!(state_load(slot->state) & flag))
        atomic_fetch_or(slot->state, flag);
}

/* The slot's number within its span. */
static inline size_t slot_index(const struct slot *slot)
{
    return (size_t)(slot->state - slot->span->states);
}

/* Makes the slot a block. */
static ALWAYS_INLINE void *taken_commit(struct taken taken)
{
    __asm__ volatile("" : "+r"(taken.block) : : "memory");
    state_store(taken.state, SLOT_LIVE);
    return taken.block;
}
