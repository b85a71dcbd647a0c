#include "collector/heap/block.h"

#include "collector/heap/arena.h"
#include "collector/heap/large.h"
#include "collector/heap/purge.h"
#include "collector/heap/zero.h"

#include <string.h>
#include <sys/mman.h>

/* From this size, a block that is freed under an address space limit is unmapped at once. */
#define UNMAPPED_AT_ONCE_BYTES (8 * MIB)

/* Spans start on a chunk, so every slot of a class is aligned as its size is. */
static unsigned class_for(struct request request)
{
    if (request.bytes >= LARGEST_SLOT_BYTES || request.alignment > CHUNK_BYTES)
        return CLASS_COUNT;
    unsigned size_class = size_class_of(request.bytes | (max_size(request.alignment, 1) - 1));
    while (request.alignment > GRANULE_BYTES && size_class < CLASS_COUNT &&
           size_classes[size_class].slot_bytes % request.alignment)
        size_class++;
    return size_class;
}

static void *allocate_cached(struct heap *heap, struct cache *cache, unsigned size_class,
                             bool zeroed)
{
    if (cache->top[size_class] != cache->bottom[size_class])
        cache_account(heap, cache, 0);
    if (cache->top[size_class] == cache->bottom[size_class] &&
        !cache_refill(heap, cache, size_class))
        return NULL;
    struct taken slot = cache->top[size_class][-1];
    __asm__ volatile("" : "+r"(slot.block) : : "memory");
    cache->top[size_class]--;
    void *block = taken_commit(slot);
    return zeroed ? memset(block, 0, size_classes[size_class].slot_bytes) : block;
}

static void *allocate_from_arena(struct heap *heap, struct cache *cache, unsigned size_class,
                                 struct request request)
{
    struct taken slot;
    struct arena *arena = request.type           ? type_arena(heap, request.type)
                          : cache_is_real(cache) ? cache->arena
                                                 : heap->arenas;
    struct batch batch = arena_take(heap, arena, size_class, &slot + 1, 1);
    if (!batch.count)
        return NULL;
    size_t bytes = size_classes[size_class].slot_bytes;
    if (!batch.fresh && (request.zeroed || cache_should_scrub(heap, cache, bytes)))
        zero_range((struct range){(uintptr_t)slot.block, (uintptr_t)slot.block + bytes});
    cache_account(heap, cache, batch.grown_bytes);
    return taken_commit(slot);
}

static void *allocate_large(struct heap *heap, struct cache *cache, struct request request)
{
    struct span *span = large_take(heap, request.bytes, request.alignment);
    if (!span)
        return NULL;
    if (request.type)
        type_set_large(heap, span, request.type);
    size_t dirty_bytes = (size_t)span->dirty_chunks * CHUNK_BYTES;
    struct range range = span_range(heap, span);
    if (dirty_bytes && (request.zeroed || cache_should_scrub(heap, cache, dirty_bytes)))
        large_zero(heap, span, span->chunks);
    cache_account(heap, cache, range_bytes(range) - dirty_bytes);
    return taken_commit((struct taken){(void *)range.start, span->states});
}

void *block_allocate(struct heap *heap, struct cache *cache, struct request request)
{
    unsigned size_class = class_for(request);
    if (size_class < CACHED_CLASS_COUNT && cache_is_real(cache) && !request.type)
        return allocate_cached(heap, cache, size_class, request.zeroed);
    if (size_class < CLASS_COUNT)
        return allocate_from_arena(heap, cache, size_class, request);
    return allocate_large(heap, cache, request);
}

size_t block_usable_bytes(struct request request)
{
    unsigned size_class = class_for(request);
    size_t slot_bytes = size_class < CLASS_COUNT ? size_classes[size_class].slot_bytes
                                                 : large_chunks_for(request.bytes) * CHUNK_BYTES;
    return slot_bytes - 1; /* [padded] */
}

bool block_make_plain(const struct slot *slot)
{
    enum { ADVICE_GUARD_REMOVE = 103 /* Linux 6.13 */ };
    static const int advice[] = {ADVICE_GUARD_REMOVE, MADV_DOFORK, MADV_KEEPONFORK, MADV_DODUMP};
    struct range pages = os_pages_within(slot_range(slot));
    if (!range_bytes(pages))
        return true;
    /* Not for every doubtful slot: a new mapping may not merge with its neighbours. */
    if (span_is_altered(slot->span))
        return os_map_over(pages);
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        os_advise(pages, advice[i]);
    return os_call(SYS_mprotect, pages.start, range_bytes(pages), PROT_READ | PROT_WRITE) == 0;
}

void block_free(struct heap *heap, struct cache *cache, const struct slot *slot)
{
    struct taken taken = {(void *)slot->start, slot->state};
    if (heap->shortcuts[slot->span->first].reciprocal && cache_is_real(cache)) {
        if (cache_should_scrub(heap, cache, slot->bytes))
            memset(taken.block, 0, slot->bytes);
        while (!cache_push(cache, slot->span->size_class, taken))
            cache_flush(heap, cache, slot->span->size_class);
        return;
    }
    if (UNLIKELY(span_is_altered(slot->span)) && span_kind(slot->span) == SPAN_SLOTS)
        block_make_plain(slot);
    state_store(slot->state, SLOT_TAKEN);
    hold_in_register(taken.block);
    if (span_kind(slot->span) == SPAN_SLOTS) {
        arena_give(heap, &taken, 1);
        return;
    }
    large_give(heap, slot->span, false);
    if (slot->bytes >= UNMAPPED_AT_ONCE_BYTES && purge_address_space_is_limited())
        purge_all(heap);
    else
        purge_excess(heap);
}

bool block_resize(struct heap *heap, const struct slot *slot, size_t bytes)
{
    if (span_kind(slot->span) == SPAN_SLOTS)
        return bytes < slot->bytes &&
               block_still_fits(slot->span->size_class, size_class_of(bytes));
    if (bytes < LARGEST_SLOT_BYTES / 2 || !large_resize(heap, slot->span, bytes))
        return false;
    size_t slot_bytes = (size_t)slot->span->chunks * CHUNK_BYTES;
    if (slot_bytes < slot->bytes)
        purge_excess(heap);
    if (slot_bytes > slot->bytes && heap_scrubs_much(heap))
        large_zero(heap, slot->span + slot->bytes / CHUNK_BYTES,
                   (slot_bytes - slot->bytes) / CHUNK_BYTES);
    return true;
}

void block_move(struct heap *heap, void *to, const struct slot *from, size_t bytes)
{
    struct slot target;
    bool is_large = bytes >= LARGEST_SLOT_BYTES && heap_resolve(heap, (uintptr_t)to, &target);
    if (is_large)
        large_set_asked(target.span, bytes);
    if (is_large && span_kind(from->span) == SPAN_LARGE && bytes >= from->bytes)
        large_move(heap, target.span, from->span);
    else
        memcpy(to, (void *)from->start, min_size(bytes, from->bytes));
}
