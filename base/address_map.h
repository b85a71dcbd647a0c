/* A hash table from addresses to pairs of words, in our own memory. All zero is empty. The caller
 * provides the locking. */
#pragma once

#include "base/bits.h"

struct address_entry {
    uintptr_t address; /* 0 where there is no entry */
    uint64_t values[2];
};

struct address_map {
    struct address_entry *entries;
    size_t count, capacity;
};

/* Adds or replaces. False when memory is exhausted. */
bool address_map_put(struct address_map *map, struct address_entry entry);
/* NULL if there is none. It lasts until the map next changes. */
const struct address_entry *address_map_get(const struct address_map *map, uintptr_t address);
void address_map_remove(struct address_map *map, uintptr_t address);
/* It may ask twice about an entry that stays. A map that was nearly empty shrinks. */
void address_map_remove_if(struct address_map *map,
                           bool (*goes)(void *argument, const struct address_entry *),
                           void *argument);
