/* The states by which other parts change what the allocator does. Each has one owner, who alone
 * sets it through the function here or in heap.h. The allocator only reads them. */
#pragma once

#include "base/check.h"

#include <stdatomic.h>

/* [layout-held] Owner: collector/marking.c, while it marks beside the program. No span of slots is
 * given up and no large one changes size, so the marks go on describing the heap. It begins with
 * every lock held, so that no thread is halfway through such a change. */
enum heap_layout { LAYOUT_FREE, LAYOUT_HELD };

/* Owner: runtime/pacing.c, as the pace says. Memory is zeroed between owners, so that old
 * pointers hide no garbage: as far as collector/heap/scrub.h can afford, far more while cycles find
 * garbage, or all of it. It bears on how much garbage is found, never on safety, so it may change
 * at any time. */
enum heap_scrubbing { SCRUB_SPARINGLY, SCRUB_FOR_A_LEAK, SCRUB_ALWAYS };

/* [growth-barred] Owner: runtime/spare.c, during a cycle that needs what address space there is.
 * The heap maps nothing, and counts each allocation that fails for that reason. */
enum heap_growth { GROWTH_OPEN, GROWTH_BARRED };

/* [pages-altered] Owner: whoever owns a block of the span, before it protects, advises or remaps
 * the block's pages. Until the span is given up, none of its pages passes to another block without
 * being made plain again. */
enum span_pages { SPAN_PAGES_PLAIN, SPAN_PAGES_ALTERED };

/* [span-closed] Owner: collector/shelf/, under the span's lock. A span that is not open is on no
 * list and has no shortcut, so no slot leaves it, and a freed one returns to it untouched. All of
 * it counts as used. One that is shelved has a chunk that is. */
enum span_access { SPAN_OPEN, SPAN_CLOSED, SPAN_SHELVED };

/* Of each chunk. Owner: collector/shelf/. */
enum {
    CHUNK_SHELVED = 1,   /* a file of the shelf may be mapped there */
    CHUNK_CALM = 2,      /* see [calm] */
    CHUNK_RECORDED = 4,  /* the shelf's record is of its present owner */
    CHUNK_SET_ASIDE = 8, /* free, but SPAN_PURGING until the file can be unmapped */
    CHUNK_KEEPS = 16,    /* the first of a shelved span that left live blocks in RAM */
};

struct heap_modes {
    _Atomic uint8_t layout, scrubbing, growth;
    _Atomic size_t cycles, leak_from_bytes; /* for SCRUB_FOR_A_LEAK: what the last of them left */
    _Atomic unsigned refusals;              /* under GROWTH_BARRED */
};

static inline uint8_t mode_of(const _Atomic uint8_t *mode)
{
    return atomic_load_explicit(mode, memory_order_relaxed);
}

/* For a mode that its owner enters and leaves in turn. */
static inline void mode_change(_Atomic uint8_t *mode, uint8_t to)
{
    TG_ASSERT(mode_of(mode) != to);
    atomic_store(mode, to);
}
