#include "collector/precise/nursery.h"

#include <sys/param.h>

#include "collector/precise/heap.h"

enum {
    MIN_SPARE_BYTES = 1 << 20,
    MAX_OBJECT_BYTES = 64 << 20,
    LARGEST_OBJECTS = 4, /* fit beside the small objects */
    /* A few scattered pins are not worth leaving all their blocks behind. */
    MIN_RENT_PER_BLOCK = BLOCK_BYTES / 4
};

static size_t wanted_bytes(const struct precise_heap *heap, size_t largest_bytes)
{
    size_t small_bytes = heap->options.nursery_bytes;
    size_t spare_bytes = LARGEST_OBJECTS * roundup(largest_bytes, BLOCK_BYTES);
    spare_bytes = MAX(spare_bytes, MAX(small_bytes, MIN_SPARE_BYTES));
    return roundup(small_bytes + spare_bytes, BLOCK_BYTES);
}

static void make_all_old(struct space *space)
{
    space->old.movable_bytes += space->young.movable_bytes;
    space->old.large_bytes += space->young.large_bytes;
    space->young = (struct usage){0};
    for (struct block *block; (block = space->recyclable[STOCK_YOUNG]);) {
        space->recyclable[STOCK_YOUNG] = block->next;
        block->next = space->recyclable[STOCK_OLD];
        space->recyclable[STOCK_OLD] = block;
    }
}

static bool move(struct precise_heap *heap, size_t bytes)
{
    struct nursery *nursery = &heap->nursery;
    struct blocks *blocks = &heap->blocks;
    size_t count = bytes / BLOCK_BYTES;
    if (nursery->first)
        precise_blocks_set_young(blocks, nursery->first, nursery->bytes / BLOCK_BYTES, false);
    struct block *first = precise_blocks_search(blocks, count, false);
    if (!first && precise_blocks_grow(blocks, count, count))
        first = precise_blocks_search(blocks, count, false);
    if (first) {
        *nursery = (struct nursery){first, (uintptr_t)precise_block_start(first), bytes,
                                    .largest_bytes = nursery->largest_bytes};
        make_all_old(&heap->space);
    }
    if (nursery->first)
        precise_blocks_set_young(blocks, nursery->first, nursery->bytes / BLOCK_BYTES, true);
    return first != NULL;
}

bool precise_nursery_init(struct precise_heap *heap)
{
    return !precise_heap_has_nursery(heap) || move(heap, wanted_bytes(heap, 0));
}

bool precise_nursery_admits(struct precise_heap *heap, size_t bytes)
{
    if (!precise_heap_has_nursery(heap) || bytes > MAX_OBJECT_BYTES)
        return false;
    heap->nursery.largest_bytes = MAX(heap->nursery.largest_bytes, bytes);
    return wanted_bytes(heap, bytes) <= heap->nursery.bytes;
}

static bool should_move(const struct precise_heap *heap, size_t rent_bytes)
{
    const struct nursery *nursery = &heap->nursery;
    const size_t *counts = heap->blocks.counts;
    size_t taken_bytes = precise_usage_bytes(&heap->space.young) +
                         counts[BLOCK_QUARANTINED | BLOCK_YOUNG] * BLOCK_BYTES;
    size_t bytes = wanted_bytes(heap, nursery->largest_bytes);
    if (nursery->cramped || bytes > nursery->bytes ||
        taken_bytes + heap->options.nursery_bytes + BLOCK_BYTES > nursery->bytes)
        return true;
    if (heap->full && bytes < nursery->bytes / 4)
        return true;
    return nursery->rent_bytes > heap->options.nursery_bytes / 2 &&
           rent_bytes >= counts[BLOCK_USED | BLOCK_YOUNG] * MIN_RENT_PER_BLOCK;
}

bool precise_nursery_review(struct precise_heap *heap, size_t rent_bytes)
{
    struct nursery *nursery = &heap->nursery;
    if (!precise_heap_has_nursery(heap))
        return true;
    bool empty = !precise_usage_bytes(&heap->space.young);
    nursery->rent_bytes = empty ? 0 : nursery->rent_bytes + rent_bytes;
    if (should_move(heap, rent_bytes) && !move(heap, wanted_bytes(heap, nursery->largest_bytes))) {
        nursery->largest_bytes = 0;
        if (should_move(heap, rent_bytes))
            move(heap, wanted_bytes(heap, 0));
    }
    if (heap->full)
        nursery->largest_bytes /= 2;
    return !precise_usage_bytes(&heap->space.young);
}
