/* An array of entries in malloc memory, with a hash index on their keys: the side table for all
 * that the heap knows about particular objects and slots.
 *
 * Entries stay in the order they were added, unless one is removed singly, so those about young
 * objects are in a suffix that a young collection can look at alone. Keys may repeat. Only adding
 * and reserving can fail, and a pointer to an entry lasts until the table next changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of every entry. */
struct table_link {
    uintptr_t key;
    uint32_t next;  /* in the bucket: an index plus 1, or 0 */
    uint32_t index; /* its own */
};

struct table {
    size_t entry_bytes;
    size_t count;
    size_t settled;  /* the entries before this one are about old objects */
    size_t capacity; /* of both arrays: 0 or a power of two */
    char *entries;
    uint32_t *buckets;
};

#define TABLE_OF(type) ((struct table){.entry_bytes = sizeof(type)})

static inline void *precise_table_at(const struct table *table, size_t index)
{
    return table->entries + index * table->entry_bytes;
}

static inline size_t precise_table_index(const void *entry)
{
    return ((const struct table_link *)entry)->index;
}

/* For when no object is young. */
static inline void precise_table_settle(struct table *table)
{
    table->settled = table->count;
}

void *precise_table_find(const struct table *table, uintptr_t key);
/* The next entry with the same key as `entry`. */
void *precise_table_find_next(const struct table *table, const void *entry);

bool precise_table_reserve(struct table *table, size_t more);
/* Returns an entry that is zero but for its key, or NULL. */
void *precise_table_add(struct table *table, uintptr_t key);
void *precise_table_find_or_add(struct table *table, uintptr_t key);
/* Moves the last entry into its place. */
void precise_table_remove(struct table *table, void *entry);

/* Drops the entries from index `first` on for which `keep` says so. It may change their keys, but
 * must not search this table. */
void precise_table_sift(struct table *table, size_t first, bool (*keep)(void *entry, void *data),
                        void *data);
void precise_table_clear(struct table *table);
void precise_table_free(struct table *table);
