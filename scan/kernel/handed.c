#include "scan/kernel/handed.h"

#include "base/own.h"

#include <stdatomic.h>

/* A key has one bucket in each of a series of ever larger tables. A search reads those buckets
 * whole, so erasing needs no tombstone, and growing moves nothing. */
enum { BUCKET_NOTES = 8, FIRST_BUCKETS = 32, GROWTH_BITS = 3, LEVELS = 7, MAJOR_BITS = 28 };

struct note {
    _Atomic uint64_t key; /* zero while vacant */
    _Atomic uint64_t value;
};

static struct note *_Atomic tables[LEVELS];
static _Atomic uint32_t kinds_seen, kinds_lost;
static _Atomic uint64_t unseen_signals;
static _Atomic bool userfaultfd_made, descriptors_split, shared_file_mapped;

static uint64_t make_key(enum handed_kind kind, uint32_t major, uint32_t minor)
{
    return ((uint64_t)kind << MAJOR_BITS | (major & ((1U << MAJOR_BITS) - 1))) << 32 | minor;
}

static size_t bucket_count(unsigned level)
{
    return (size_t)FIRST_BUCKETS << level * GROWTH_BITS;
}

static struct note *bucket_of(struct note *table, unsigned level, uint64_t key)
{
    uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    return table + (hash >> (64 - log2_floor(bucket_count(level)))) * BUCKET_NOTES;
}

static struct note *find(uint64_t key)
{
    struct note *table;
    for (unsigned level = 0; level < LEVELS && (table = atomic_load(&tables[level])); level++) {
        struct note *bucket = bucket_of(table, level, key);
        for (size_t i = 0; i < BUCKET_NOTES; i++)
            if (atomic_load(&bucket[i].key) == key)
                return &bucket[i];
    }
    return NULL;
}

static struct note *make_table(unsigned level)
{
    struct note *table = atomic_load(&tables[level]), *fresh;
    if (table || !(fresh = own_map(bucket_count(level) * BUCKET_NOTES * sizeof *fresh)))
        return table;
    if (atomic_compare_exchange_strong(&tables[level], &table, fresh))
        return fresh;
    own_unmap(fresh);
    return table;
}

static struct note *claim(uint64_t key)
{
    struct note *table;
    for (unsigned level = 0; level < LEVELS && (table = make_table(level)); level++) {
        struct note *bucket = bucket_of(table, level, key);
        for (size_t i = 0; i < BUCKET_NOTES; i++) {
            uint64_t vacant = 0;
            if (!atomic_load(&bucket[i].key) &&
                atomic_compare_exchange_strong(&bucket[i].key, &vacant, key))
                return &bucket[i];
        }
    }
    return NULL;
}

static uint64_t erase(struct note *note)
{
    uint64_t old = atomic_exchange(&note->value, 0);
    atomic_store(&note->key, 0);
    return old;
}

uint64_t handed_swap(enum handed_kind kind, uint32_t major, uint32_t minor, uint64_t value)
{
    uint64_t key = make_key(kind, major, minor);
    struct note *note = find(key);
    if (value <= UINT32_MAX)
        return note ? erase(note) : 0;
    if (!(atomic_load(&kinds_seen) >> kind & 1))
        atomic_fetch_or(&kinds_seen, 1U << kind);
    if (note || (note = claim(key)))
        return atomic_exchange(&note->value, value);
    atomic_fetch_or(&kinds_lost, 1U << kind);
    return 0;
}

uint64_t handed_get(enum handed_kind kind, uint32_t major, uint32_t minor)
{
    struct note *note = find(make_key(kind, major, minor));
    return note ? atomic_load(&note->value) : 0;
}

bool handed_each(enum handed_kind kind, handed_fn *visit, void *argument)
{
    if (!(atomic_load(&kinds_seen) >> kind & 1))
        return true;
    struct note *table;
    for (unsigned level = 0; level < LEVELS && (table = atomic_load(&tables[level])); level++) {
        for (size_t i = 0; i < bucket_count(level) * BUCKET_NOTES; i++) {
            uint64_t key = atomic_load(&table[i].key), value = atomic_load(&table[i].value);
            /* A note with no value belongs to a thread that was stopped halfway through it. */
            if (key >> (32 + MAJOR_BITS) == kind && value &&
                !visit(argument, (uint32_t)(key >> 32) & ((1U << MAJOR_BITS) - 1), value))
                erase(&table[i]);
        }
    }
    return !(atomic_load(&kinds_lost) >> kind & 1);
}

void handed_add_unseen_signal(int signal)
{
    if (signal >= 1 && signal <= 64)
        atomic_fetch_or(&unseen_signals, (uint64_t)1 << (signal - 1));
}

uint64_t handed_unseen_signals(void)
{
    return atomic_load(&unseen_signals);
}

void handed_add_userfaultfd(void)
{
    atomic_store(&userfaultfd_made, true);
}

bool handed_has_userfaultfd(void)
{
    return atomic_load(&userfaultfd_made);
}

void handed_add_split_descriptors(void)
{
    atomic_store(&descriptors_split, true);
}

bool handed_has_split_descriptors(void)
{
    return atomic_load(&descriptors_split);
}

void handed_add_shared_file(void)
{
    atomic_store(&shared_file_mapped, true);
}

bool handed_has_shared_file(void)
{
    return atomic_load(&shared_file_mapped);
}
