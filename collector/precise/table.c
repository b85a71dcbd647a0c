#include "collector/precise/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MIN_CAPACITY = 16,
    NEIGHBOURHOOD_BYTES = 1024,
    SHRINK_FROM_CAPACITY = 4096,
    /* Far enough from full that a table which refills in every cycle seldom regrows. */
    SHRINK_SPARSENESS = 16
};

/* Neighbours get neighbouring buckets, since they tend to be added and looked up together. */
static uint32_t *bucket_of(const struct table *table, uintptr_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t first =
        key / NEIGHBOURHOOD_BYTES * golden_ratio >> (64 - __builtin_ctzl(table->capacity));
    return &table->buckets[(first + key % NEIGHBOURHOOD_BYTES / 16) & (table->capacity - 1)];
}

static struct table_link *link_at(const struct table *table, size_t index)
{
    return precise_table_at(table, index);
}

static inline void link_entry(struct table *table, size_t index)
{
    struct table_link *link = link_at(table, index);
    uint32_t *bucket = bucket_of(table, link->key);
    link->index = (uint32_t)index;
    link->next = *bucket;
    *bucket = link->index + 1;
}

/* The bucket or link that leads to an entry. */
static inline uint32_t *place_of(const struct table *table, const struct table_link *link)
{
    uint32_t *place = bucket_of(table, link->key);
    while (*place != link->index + 1)
        place = &link_at(table, *place - 1)->next;
    return place;
}

static bool resize(struct table *table, size_t capacity)
{
    uint32_t *buckets = calloc(capacity, sizeof *buckets);
    char *entries = buckets ? reallocarray(table->entries, capacity, table->entry_bytes) : NULL;
    if (!entries) {
        free(buckets);
        return false;
    }
    free(table->buckets);
    table->buckets = buckets;
    table->entries = entries;
    table->capacity = capacity;
    for (size_t index = 0; index < table->count; index++)
        link_entry(table, index);
    return true;
}

/* Wiped, or the conservative collector would keep what a dropped entry points to. */
static void truncate_to(struct table *table, size_t count)
{
    if (count < table->count)
        memset(link_at(table, count), 0, (table->count - count) * table->entry_bytes);
    table->count = count;
}

static void *search_chain(const struct table *table, size_t next, uintptr_t key)
{
    while (next) {
        struct table_link *link = link_at(table, next - 1);
        if (link->key == key)
            return link;
        next = link->next;
    }
    return NULL;
}

void *precise_table_find(const struct table *table, uintptr_t key)
{
    return table->count ? search_chain(table, *bucket_of(table, key), key) : NULL;
}

void *precise_table_find_next(const struct table *table, const void *entry)
{
    const struct table_link *link = entry;
    return search_chain(table, link->next, link->key);
}

bool precise_table_reserve(struct table *table, size_t more)
{
    if (table->count + more <= table->capacity)
        return true;
    size_t capacity = MIN_CAPACITY;
    while (capacity < table->count + more)
        capacity *= 2;
    return capacity <= UINT32_MAX && resize(table, capacity);
}

void *precise_table_add(struct table *table, uintptr_t key)
{
    if (table->count == table->capacity && !precise_table_reserve(table, 1))
        return NULL;
    struct table_link *link = link_at(table, table->count);
    memset(link, 0, table->entry_bytes);
    link->key = key;
    link_entry(table, table->count++);
    return link;
}

void *precise_table_find_or_add(struct table *table, uintptr_t key)
{
    void *entry = precise_table_find(table, key);
    return entry ? entry : precise_table_add(table, key);
}

void precise_table_remove(struct table *table, void *entry)
{
    struct table_link *link = entry;
    uint32_t index = link->index;
    size_t last = table->count - 1;
    *place_of(table, link) = link->next;
    if (index != last) {
        *place_of(table, link_at(table, last)) = index + 1;
        memcpy(link, link_at(table, last), table->entry_bytes);
        link->index = index;
    }
    table->settled = MIN(table->settled, last < table->settled ? last : index);
    truncate_to(table, last);
}

void precise_table_sift(struct table *table, size_t first, bool (*keep)(void *entry, void *data),
                        void *data)
{
    size_t count = table->count;
    table->settled = MIN(table->settled, first);
    /* Newest first, since those head their chains. */
    for (size_t index = count; index-- > first;)
        *place_of(table, link_at(table, index)) = link_at(table, index)->next;
    size_t kept = first;
    for (size_t index = first; keep && index < count; index++) {
        if (!keep(link_at(table, index), data))
            continue;
        memmove(link_at(table, kept), link_at(table, index), table->entry_bytes);
        link_entry(table, kept++);
    }
    truncate_to(table, kept);
    if (table->capacity >= SHRINK_FROM_CAPACITY && count < table->capacity / SHRINK_SPARSENESS)
        resize(table, table->capacity / 4);
}

void precise_table_clear(struct table *table)
{
    precise_table_sift(table, 0, NULL, NULL);
}

void precise_table_free(struct table *table)
{
    free(table->entries);
    free(table->buckets);
    *table = (struct table){.entry_bytes = table->entry_bytes};
}
