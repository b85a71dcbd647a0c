/* Allocating, resizing and freeing blocks of any size: everything that the cache's fast paths
 * decline. The cache may be a CACHE_NONE. Exhausted memory is a null block. */
#pragma once

#include "collector/heap/cache.h"

struct request {
    size_t bytes;
    size_t alignment; /* a power of two, or 0 */
    bool zeroed;
    uint8_t type;
};

void *block_allocate(struct heap *heap, struct cache *cache, struct request request);
/* What malloc_usable_size() would say of that block. */
size_t block_usable_bytes(struct request request);

/* The slot must be live. The caller keeps its address in sight until this returns. */
void block_free(struct heap *heap, struct cache *cache, const struct slot *slot);

/* Undoes any protection or advice that the program gave the pages of a block in a span of slots. */
bool block_make_plain(const struct slot *slot);

/* Makes the block fit `bytes` where it is, if that is possible and wastes little. */
bool block_resize(struct heap *heap, const struct slot *slot, size_t bytes);

/* Gives a new block the contents of an old one, which must be freed next. */
void block_move(struct heap *heap, void *to, const struct slot *from, size_t bytes);

/* A block that creeps up in small steps gets room for more of them, so that it moves less. But one
 * that is trimmed should move, and without the old size that looks like growth into such room. So
 * only every fourth class gives room: those that doubling, or growing by half, does not lead to. */
enum { ROOMY_EVERY = 4, FIRST_ROOMY_CLASS = 2 };

static inline size_t block_room_to_grow(size_t slot_bytes, size_t bytes)
{
    bool creeps = bytes >= slot_bytes && bytes < slot_bytes + slot_bytes / 4 + 2 * GRANULE_BYTES;
    /* The room of a large one is address space alone, until it is used. */
    if (!creeps || bytes >= LARGEST_SLOT_BYTES)
        return creeps && bytes < SIZE_MAX / 4 ? 2 * bytes : bytes;
    size_t roomy = size_class_of(bytes) + 1;
    roomy += (FIRST_ROOMY_CLASS - roomy) % ROOMY_EVERY;
    return roomy < CLASS_COUNT ? size_classes[roomy].slot_bytes - 1 : bytes;
}

/* Whether a slot is a reasonable home for a block that now needs another class. One class of slack
 * keeps a size that wavers from moving each time. */
static inline bool block_still_fits(size_t slot_class, size_t needed_class)
{
    size_t is_roomy = slot_class % ROOMY_EVERY == FIRST_ROOMY_CLASS;
    return slot_class - needed_class <= 1 + is_roomy * (ROOMY_EVERY - 1);
}
