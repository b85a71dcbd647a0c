/* Types of blocks. A type says where its blocks may hold pointers. It belongs to a whole span, so
 * it costs a block nothing, and the marker learns it along with the size.
 *
 * [types-apart] Every type but malloc()'s has one arena of its own, and no shortcuts. So its slots
 * never enter a thread's cache, and the fast paths need not know of types. */
#pragma once

#include "base/bits.h"

enum { TYPE_MALLOC, TYPE_SCANNED, TYPE_POINTER_FREE, FIRST_TRACED_TYPE, MOST_TYPES = 32 };

/* Passes each pointer of the block to marker_visit(). */
struct tracegc_marker;
typedef void trace_fn(void *block, size_t bytes, struct tracegc_marker *marker);

struct block_type {
    trace_fn *trace; /* from FIRST_TRACED_TYPE on */
    /* It reads nothing but the block, and may run on many threads while the program writes. */
    bool is_concurrent;
    struct arena *_Atomic arena;
};

struct heap_types {
    struct block_type of[MOST_TYPES];
    _Atomic unsigned traced_count;
    /* Blocks from malloc() are neither scanned nor reclaimed. Set before the first cycle.
     * [whole-words] All others were then made for a collector, so a pointer in one is an aligned
     * word with no tag in its top bits. */
    bool malloc_is_manual;
};

static inline bool type_is_manual(const struct heap_types *types, unsigned type)
{
    return type == TYPE_MALLOC && types->malloc_is_manual;
}

/* Whether any word of its blocks counts as a pointer. */
static inline bool type_is_scanned(const struct heap_types *types, unsigned type)
{
    return type <= TYPE_SCANNED && !type_is_manual(types, type);
}

struct heap;
struct span;

/* A new traced type, or 0 if there is no room for another. */
unsigned type_define(struct heap *heap, trace_fn *trace, bool is_concurrent);

struct arena *type_arena(struct heap *heap, unsigned type);

/* For a large span that the caller has just taken. */
void type_set_large(struct heap *heap, struct span *span, unsigned type);
