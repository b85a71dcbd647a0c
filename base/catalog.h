/* A set of records in our own memory, found by their leading bytes. All zero is empty.
 *
 * Records are never moved or removed, and nothing takes a lock. So any thread may use a catalog at
 * any time, wherever the others were stopped, and a fork or a clone inherits it whole. */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>

enum { CATALOG_ROOTS = 1024, CATALOG_CHUNKS = 19, CATALOG_FIRST_CHUNK_SHIFT = 13 };

/* Counts words through the chunks, each twice as long as the last. 0 names no record. */
typedef uint32_t catalog_id;

struct catalog {
    _Atomic uint64_t used_words;
    uint64_t *_Atomic chunks[CATALOG_CHUNKS];
    _Atomic catalog_id roots[CATALOG_ROOTS];
};

/* The record's bytes, aligned for a word. */
static inline void *catalog_at(const struct catalog *catalog, catalog_id id)
{
    unsigned order = log2_floor(id);
    return atomic_load_explicit(&catalog->chunks[order - CATALOG_FIRST_CHUNK_SHIFT],
                                memory_order_relaxed) +
           (id - ((uint32_t)1 << order));
}

/* Keys are a multiple of four bytes long. */
catalog_id catalog_find(const struct catalog *catalog, const void *key, size_t key_bytes);

/* A zeroed record of up to 60 KiB that nobody can find yet, or 0 when memory is exhausted. */
catalog_id catalog_draft(struct catalog *catalog, size_t bytes);
/* Returns the draft, or else the record with the same key that was published first. */
catalog_id catalog_publish(struct catalog *catalog, catalog_id draft, size_t key_bytes);
/* Both, for a copy of the record. */
catalog_id catalog_add(struct catalog *catalog, const void *record, size_t bytes, size_t key_bytes);

size_t catalog_bytes(const struct catalog *catalog);

/* Visits the published records, in no order. */
void catalog_each(const struct catalog *catalog, void (*visit)(void *argument, catalog_id id),
                  void *argument);
