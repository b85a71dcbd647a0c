/* A hash trie: each record has four children, chosen by the next two bits of the hash. It needs no
 * resizing, so one compare-and-swap publishes a record. */
#include "base/catalog.h"

#include "base/own.h"

#include <string.h>

#define FIRST_ID ((uint64_t)1 << CATALOG_FIRST_CHUNK_SHIFT)

enum { CHILDREN = 4, CHILD_BITS = 2 };

/* Precedes each record. */
struct node {
    _Atomic catalog_id children[CHILDREN];
    uint32_t hash, key_bytes;
};

enum { NODE_WORDS = sizeof(struct node) / sizeof(uint64_t) };

static struct node *node_of(const struct catalog *catalog, catalog_id id)
{
    return (struct node *)catalog_at(catalog, id) - 1;
}

static uint64_t hash_key(const char *key, size_t bytes)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = bytes, word;
    for (; bytes >= sizeof word; key += sizeof word, bytes -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = ((hash << 23 | hash >> 41) ^ word) * odd;
    }
    uint32_t rest = 0;
    if (bytes)
        memcpy(&rest, key, sizeof rest);
    hash = (hash ^ hash >> 32 ^ rest) * odd;
    return hash ^ hash >> 32;
}

/* Returns the record with the key, or else 0 and the empty link where it belongs. */
static catalog_id descend(const struct catalog *catalog, const void *key, size_t key_bytes,
                          uint64_t hash, _Atomic catalog_id **vacancy)
{
    const _Atomic catalog_id *link = &catalog->roots[hash % CATALOG_ROOTS];
    for (uint64_t path = hash / CATALOG_ROOTS;; path >>= CHILD_BITS) {
        /* Pairs with the release in catalog_publish(). */
        catalog_id id = atomic_load_explicit(link, memory_order_acquire);
        if (!id) {
            *vacancy = (_Atomic catalog_id *)link;
            return 0;
        }
        const struct node *node = node_of(catalog, id);
        if (node->hash == hash >> 32 && node->key_bytes == key_bytes &&
            memcmp(node + 1, key, key_bytes) == 0)
            return id;
        link = &node->children[path % CHILDREN];
    }
}

catalog_id catalog_find(const struct catalog *catalog, const void *key, size_t key_bytes)
{
    _Atomic catalog_id *vacancy;
    return descend(catalog, key, key_bytes, hash_key(key, key_bytes), &vacancy);
}

static bool map_chunk(struct catalog *catalog, unsigned order)
{
    uint64_t *_Atomic *chunk = &catalog->chunks[order - CATALOG_FIRST_CHUNK_SHIFT];
    if (atomic_load(chunk))
        return true;
    uint64_t *none = NULL, *memory = own_map(sizeof(uint64_t) << order);
    if (memory && !atomic_compare_exchange_strong(chunk, &none, memory))
        own_unmap(memory);
    return memory;
}

catalog_id catalog_draft(struct catalog *catalog, size_t bytes)
{
    uint64_t words = NODE_WORDS + align_up(bytes, sizeof(uint64_t)) / sizeof(uint64_t);
    uint64_t used = atomic_load(&catalog->used_words), start;
    do {
        unsigned order = log2_floor(FIRST_ID + used + words);
        if (order >= CATALOG_FIRST_CHUNK_SHIFT + CATALOG_CHUNKS || !map_chunk(catalog, order))
            return 0;
        /* A record that would cross into the next chunk starts there. */
        start = max_size(FIRST_ID + used, (uint64_t)1 << order);
    } while (!atomic_compare_exchange_weak(&catalog->used_words, &used, start + words - FIRST_ID));
    return (catalog_id)(start + NODE_WORDS);
}

catalog_id catalog_publish(struct catalog *catalog, catalog_id draft, size_t key_bytes)
{
    struct node *node = node_of(catalog, draft);
    uint64_t hash = hash_key((const char *)(node + 1), key_bytes);
    node->hash = (uint32_t)(hash >> 32);
    node->key_bytes = (uint32_t)key_bytes;
    for (;;) {
        _Atomic catalog_id *vacancy;
        catalog_id earlier = descend(catalog, node + 1, key_bytes, hash, &vacancy);
        if (earlier)
            return earlier;
        if (atomic_compare_exchange_strong_explicit(vacancy, &earlier, draft, memory_order_release,
                                                    memory_order_relaxed))
            return draft;
    }
}

catalog_id catalog_add(struct catalog *catalog, const void *record, size_t bytes, size_t key_bytes)
{
    catalog_id draft = catalog_draft(catalog, bytes);
    if (draft)
        memcpy(catalog_at(catalog, draft), record, bytes);
    return draft ? catalog_publish(catalog, draft, key_bytes) : 0;
}

size_t catalog_bytes(const struct catalog *catalog)
{
    return atomic_load_explicit(&catalog->used_words, memory_order_relaxed) * sizeof(uint64_t);
}

/* The depth is bounded by the hash's bits. */
static void visit_below(const struct catalog *catalog, const _Atomic catalog_id *links,
                        size_t count, void (*visit)(void *, catalog_id), void *argument)
{
    for (size_t i = 0; i < count; i++) {
        catalog_id id = atomic_load_explicit(&links[i], memory_order_acquire);
        if (id) {
            visit(argument, id);
            visit_below(catalog, node_of(catalog, id)->children, CHILDREN, visit, argument);
        }
    }
}

void catalog_each(const struct catalog *catalog, void (*visit)(void *argument, catalog_id id),
                  void *argument)
{
    visit_below(catalog, catalog->roots, CATALOG_ROOTS, visit, argument);
}
