/* Size classes: steps of 16 bytes up to 256, then eight to each doubling.
 *
 * [padded] A slot is at least one byte longer than the request, so that a pointer one past the
 * end of a block still points into its slot. */
#pragma once

#include "base/bits.h"

enum {
    CHUNK_SHIFT = 16,
    CHUNK_BYTES = 1 << CHUNK_SHIFT,
    GRANULE_BYTES = 16,

    CLASS_COUNT = 96,
    LARGEST_SLOT_BYTES = 256 << 10,
    /* These classes have spans of one chunk, and a place in each thread's cache. */
    CACHED_CLASS_COUNT = 58,
    LARGEST_CACHED_BYTES = 10 << 10,
    /* One state byte per slot and one for the tail, in whole cache lines. */
    STATE_LINE_BYTES = 64,
    MOST_STATE_BYTES = CHUNK_BYTES / GRANULE_BYTES + STATE_LINE_BYTES,
};

struct size_class {
    uint32_t slot_bytes;
    uint32_t reciprocal; /* for size_class_index() */
    uint16_t slots, chunks, state_bytes;
};

extern __attribute__((visibility("hidden"))) struct size_class size_classes[CLASS_COUNT];

void size_classes_init(void);

/* For a request below LARGEST_SLOT_BYTES. */
static inline unsigned size_class_of(size_t request)
{
    if (request < 256)
        return (unsigned)(request / GRANULE_BYTES);
    unsigned shift = log2_floor(request) - 3;
    return 8 * (shift - 4) + (unsigned)(request >> shift);
}

/* offset / slot_bytes, exact for every offset within a span. */
static inline size_t size_class_index(uint32_t reciprocal, size_t offset)
{
    return offset / GRANULE_BYTES * reciprocal >> 31;
}
