#include "collector/precise/quarantine.h"

#include <string.h>

#include "collector/precise/heap.h"

enum {
    POISON = 0xdb, /* a word of these is not an address on either processor */
    MAX_COLLECTIONS = 64,
    MIN_COLLECTIONS = 2, /* a young and a full one, however much they freed */
    MAX_BLOCKS = (1 << 30) / BLOCK_BYTES
};

void precise_quarantine_init(struct quarantine *quarantine, unsigned debug_flags)
{
    bool on_valgrind = precise_os_on_valgrind();
    /* Memcheck reports the access and carries on, which tells more than a fault. */
    quarantine->protects = (debug_flags & TRACEGC_DEBUG_PROTECT) && !on_valgrind;
    quarantine->enabled = quarantine->protects || on_valgrind;
    quarantine->poisons = debug_flags & TRACEGC_DEBUG_POISON;
}

void precise_quarantine_free(struct quarantine *quarantine)
{
    for (const struct block *block = quarantine->oldest; block; block = block->next)
        precise_os_unlabel(block->label);
}

static bool wipes(const struct quarantine *quarantine)
{
    return quarantine->poisons || precise_os_preloaded();
}

static void wipe(const struct quarantine *quarantine, void *start, size_t bytes)
{
    if (wipes(quarantine))
        memset(start, quarantine->poisons ? POISON : 0, bytes);
}

void precise_quarantine_wipe_holes(const struct quarantine *quarantine, const struct block *block)
{
    if (!wipes(quarantine) && !quarantine->enabled)
        return;
    char *start = precise_block_start(block);
    for (struct buffer hole = {start, start, block}; precise_buffer_fit(&hole, 8);
         hole.cursor = hole.limit) {
        wipe(quarantine, hole.cursor, (size_t)(hole.limit - hole.cursor));
        precise_os_forbid(hole.cursor, (size_t)(hole.limit - hole.cursor));
    }
}

static void admit(struct precise_heap *heap, struct block *first)
{
    struct quarantine *quarantine = &heap->quarantine;
    char *start = precise_block_start(first);
    size_t bytes = first->count * BLOCK_BYTES;
    if (!precise_os_discard(start, bytes))
        memset(start, 0, bytes);
    if (quarantine->protects)
        precise_os_protect(start, bytes);
    precise_os_forbid(start, bytes);
    first->label = precise_os_label(start, bytes, "space that a tracegc collection emptied");
    first->since = precise_heap_collections(heap);
    first->next = NULL;
    *(quarantine->oldest ? &quarantine->newest->next : &quarantine->oldest) = first;
    quarantine->newest = first;
    precise_blocks_release(&heap->blocks, first, BLOCK_QUARANTINED);
}

void precise_quarantine_release(struct precise_heap *heap, struct block *first)
{
    if (heap->quarantine.enabled) {
        admit(heap, first);
        return;
    }
    wipe(&heap->quarantine, precise_block_start(first),
         first->kind == BLOCK_LARGE ? first->bytes : BLOCK_BYTES);
    precise_blocks_release(&heap->blocks, first, BLOCK_WARM);
}

void precise_quarantine_expire(struct precise_heap *heap)
{
    struct quarantine *quarantine = &heap->quarantine;
    for (struct block *first; (first = quarantine->oldest); quarantine->oldest = first->next) {
        bool crowded = precise_blocks_count(&heap->blocks, BLOCK_QUARANTINED) > MAX_BLOCKS;
        uint64_t age = precise_heap_collections(heap) - first->since;
        char *start = precise_block_start(first);
        size_t bytes = first->count * BLOCK_BYTES;
        if (age < (crowded ? MIN_COLLECTIONS : MAX_COLLECTIONS) ||
            (quarantine->protects && !precise_os_unprotect(start, bytes)))
            return;
        precise_os_unlabel(first->label);
        precise_os_permit(start, bytes);
        precise_blocks_release(&heap->blocks, first, BLOCK_COLD);
    }
}
