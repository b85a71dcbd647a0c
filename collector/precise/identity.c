#include "collector/precise/identity.h"

#include <sys/param.h>

#include "collector/precise/cycle.h"

struct identity {
    struct table_link link; /* keyed by the object's address */
    uint64_t number;
};

void precise_identities_init(struct identities *identities)
{
    identities->hashes = identities->externals = identities->sizes = TABLE_OF(struct identity);
}

void precise_identities_free(struct identities *identities)
{
    precise_table_free(&identities->hashes);
    precise_table_free(&identities->externals);
    precise_table_free(&identities->sizes);
}

size_t precise_identities_size(const struct identities *identities, uintptr_t address)
{
    const struct identity *size = precise_table_find(&identities->sizes, address);
    return size ? size->number : 0;
}

bool precise_identities_set_size(struct identities *identities, uintptr_t address, size_t bytes)
{
    struct identity *size = precise_table_add(&identities->sizes, address);
    if (size)
        size->number = bytes;
    return size != NULL;
}

static bool keep_if_alive(void *entry, void *heap)
{
    struct identity *identity = entry;
    identity->link.key = precise_cycle_survivor(heap, identity->link.key);
    return identity->link.key != 0;
}

static bool keep_or_subtract(void *entry, void *data)
{
    struct precise_heap *heap = data;
    bool alive = keep_if_alive(entry, heap);
    if (!alive)
        heap->sizing.external_bytes -= ((const struct identity *)entry)->number;
    return alive;
}

static void sift(struct precise_heap *heap, struct table *table, bool (*keep)(void *, void *))
{
    precise_table_sift(table, precise_cycle_first_entry(heap, table), keep, heap);
}

void precise_identities_follow_externals(struct precise_heap *heap)
{
    sift(heap, &heap->identities.externals, keep_or_subtract);
}

void precise_identities_follow(struct precise_heap *heap)
{
    sift(heap, &heap->identities.hashes, keep_if_alive);
    sift(heap, &heap->identities.sizes, keep_if_alive);
}

/* Spreads every bit over the whole word, and never gives 0. */
static uint64_t scramble(uint64_t bits)
{
    const uint64_t odd_multiplier = 0xd6e8feb86659fd93;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 32) * odd_multiplier;
    bits ^= bits >> 32;
    return bits ? bits : odd_multiplier;
}

/* It comes from a counter, so it depends neither on addresses nor on collections. */
static uint64_t hash_of_object(struct identities *identities, uintptr_t address)
{
    struct identity *hash = precise_table_find_or_add(&identities->hashes, address);
    if (hash && !hash->number)
        hash->number = scramble(~identities->hashes_issued++);
    return hash ? hash->number : 0;
}

uint64_t tracegc_hash(struct tracegc_heap *public, tracegc_value value)
{
    struct precise_heap *heap = precise_heap_lock(public);
    uintptr_t address = precise_heap_resolve(heap, value);
    uint64_t hash = address ? hash_of_object(&heap->identities, address) : scramble(value);
    precise_heap_unlock(heap);
    return hash;
}

bool tracegc_set_external(struct tracegc_heap *public, tracegc_value value, size_t bytes)
{
    struct precise_heap *heap = precise_heap_lock(public);
    struct sizing *sizing = &heap->sizing;
    uintptr_t address = precise_heap_resolve(heap, value);
    struct identity *external =
        address ? precise_table_find_or_add(&heap->identities.externals, address) : NULL;
    if (external) {
        bytes = MIN(bytes, PRECISE_MAX_BYTES - (sizing->external_bytes - external->number));
        sizing->new_external_bytes += bytes - MIN(bytes, external->number);
        sizing->external_bytes += bytes - external->number;
        external->number = bytes;
        /* So that the next allocation looks at the goal. */
        precise_thread_refund(precise_thread_of(public));
    }
    precise_heap_unlock(heap);
    return external != NULL;
}
