/* Our own memory: whole pages that are never scanned as roots.
 *
 * Nothing here takes a lock, so it works in signal handlers, in a stop and in the clone. The
 * library's data and bss are not scanned either. There is room for OWN_MAX_RANGES mappings, so
 * whatever grows with the program must grow geometrically. */
#pragma once

#include "base/bits.h"

enum { OWN_MAX_RANGES = 1024 };

/* Asks for later mappings to go in this range, away from holes that the program means to refill. */
void own_set_zone(struct range zone);

/* Zeroed memory, or NULL. */
void *own_map(size_t bytes);
/* The same for memory that stays mostly untouched, even if the program locks all of its own. If it
 * is shared, a clone and its parent see each other's writes. */
void *own_map_sparse(size_t bytes, bool shared);
void *own_map_shared(size_t bytes);
/* Takes NULL too. */
void own_unmap(void *memory);

/* Zeroed memory at a chosen address, which grows in place: call again with a larger end. */
bool own_extend(struct range range);

/* Pieces of own memory that are never unmapped, from few mappings. All zero is empty. */
struct slab {
    struct range rest;
    size_t mapped_bytes;
};

/* Zeroed memory, or NULL. A new mapping has `least_bytes` or more. The caller provides the locking.
 */
void *own_carve(struct slab *slab, size_t bytes, size_t least_bytes);

/* Copies out the ranges, in no order, and returns their number. Exact only in a stop. */
size_t own_ranges(struct range ranges[OWN_MAX_RANGES]);
