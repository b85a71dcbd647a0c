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
/* The same, but a clone and its parent see each other's writes. */
void *own_map_shared(size_t bytes);
/* Either kind, for memory that stays mostly untouched, even if the program locks all of its own. */
void *own_map_sparse(size_t bytes, bool shared);
/* Takes NULL too. */
void own_unmap(void *memory);

/* Zeroed memory at a chosen address, which grows in place: call again with a larger end. */
bool own_extend(struct range range);

/* Copies out the ranges, in no order, and returns their number. Exact only in a stop. */
size_t own_ranges(struct range ranges[OWN_MAX_RANGES]);
