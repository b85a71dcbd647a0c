/* Linear probing. [no-gaps] No empty entry lies between an entry and its home. */
#include "base/address_map.h"

#include "base/own.h"

enum { FIRST_CAPACITY = 128 };

static size_t home_of(const struct address_map *map, uintptr_t address)
{
    return address * 0x9e3779b97f4a7c15 >> (64 - log2_floor(map->capacity));
}

static struct address_entry *place_for(const struct address_map *map, uintptr_t address)
{
    size_t at = home_of(map, address);
    while (map->entries[at].address && map->entries[at].address != address)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static bool resize(struct address_map *map, size_t capacity)
{
    struct address_map resized = {own_map(capacity * sizeof *map->entries), map->count, capacity};
    if (!resized.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].address)
            *place_for(&resized, map->entries[i].address) = map->entries[i];
    own_unmap(map->entries);
    *map = resized;
    return true;
}

bool address_map_put(struct address_map *map, struct address_entry entry)
{
    if (map->count >= map->capacity / 2 &&
        !resize(map, max_size(2 * map->capacity, FIRST_CAPACITY)))
        return false;
    struct address_entry *place = place_for(map, entry.address);
    map->count += !place->address;
    *place = entry;
    return true;
}

const struct address_entry *address_map_get(const struct address_map *map, uintptr_t address)
{
    const struct address_entry *place = map->count ? place_for(map, address) : NULL;
    return place && place->address ? place : NULL;
}

void address_map_remove(struct address_map *map, uintptr_t address)
{
    const struct address_entry *entry = address_map_get(map, address);
    if (!entry)
        return;
    size_t mask = map->capacity - 1, gap = (size_t)(entry - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].address; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].address)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap] = (struct address_entry){0};
    map->count--;
}

void address_map_remove_if(struct address_map *map,
                           bool (*goes)(void *argument, const struct address_entry *),
                           void *argument)
{
    /* A map that fills as much again before each call keeps its size. */
    size_t roomy = max_size((size_t)4 << log2_floor(map->count | 1), FIRST_CAPACITY);
    for (size_t i = 0; i < map->capacity; i++)
        while (map->entries[i].address && goes(argument, &map->entries[i]))
            address_map_remove(map, map->entries[i].address);
    if (roomy < map->capacity / 2)
        resize(map, roomy);
}
