#include "collector/precise/sizing.h"

#include <sys/param.h>

#include "collector/precise/heap.h"

enum {
    /* One part in this many of the limit is kept for copying, so a full heap can be compacted. */
    RESERVE_SHARE = 32,
    MIN_RESERVE_BYTES = 4 * BLOCK_BYTES,
    /* Blocks are too coarse for a smaller limit, which therefore holds only for the objects. */
    MIN_BLOCK_LIMIT_BYTES = 32 * BLOCK_BYTES,
    /* Unused regions are unmapped once there is this many times the address space needed. */
    OVERSIZE = 8,
    /* By default a heap that marks in place doubles until it would grow by more than this. */
    AMPLE_HEADROOM_BYTES = 256 << 20
};

static size_t minus(size_t from, size_t taken)
{
    return from > taken ? from - taken : 0;
}

static bool copies(const struct precise_heap *heap)
{
    return heap->options.mode == TRACEGC_COPYING;
}

static size_t headroom(const struct precise_heap *heap, size_t bytes)
{
    if (heap->options.ratio != 0)
        return (size_t)MIN((double)bytes * (heap->options.ratio - 1), (double)PRECISE_MAX_BYTES);
    return copies(heap) ? bytes : MAX(MIN(bytes, AMPLE_HEADROOM_BYTES), bytes / 10 * 3);
}

static size_t used_block_bytes(const struct precise_heap *heap)
{
    return precise_blocks_count(&heap->blocks, BLOCK_USED) * BLOCK_BYTES - heap->space.tail_bytes;
}

static size_t block_limit(const struct precise_heap *heap)
{
    return MAX(heap->options.limit_bytes, MIN_BLOCK_LIMIT_BYTES);
}

static size_t reserve_of(size_t bytes)
{
    return MAX(bytes / RESERVE_SHARE, MIN_RESERVE_BYTES);
}

size_t precise_sizing_limit_room(const struct precise_heap *heap, bool movable)
{
    size_t limit_bytes = heap->options.limit_bytes, used_bytes = precise_heap_used_bytes(heap);
    if (!copies(heap))
        return minus(limit_bytes - limit_bytes / RESERVE_SHARE, used_bytes);
    size_t room = minus(limit_bytes, used_bytes + precise_heap_movable_bytes(heap) +
                                         heap->options.nursery_bytes);
    return movable ? room / 2 : room;
}

size_t precise_sizing_room(const struct precise_heap *heap)
{
    const struct sizing *sizing = &heap->sizing;
    size_t room =
        precise_heap_has_nursery(heap)
            ? minus(sizing->young_goal_bytes,
                    heap->space.young.movable_bytes + sizing->new_external_bytes)
            : minus(sizing->goal_bytes, precise_heap_used_bytes(heap) + sizing->external_bytes);
    return MIN(room, precise_sizing_limit_room(heap, true)) & ~(size_t)7;
}

bool precise_sizing_passes_goal(const struct precise_heap *heap, size_t more_bytes)
{
    const struct sizing *sizing = &heap->sizing;
    size_t young_bytes = precise_heap_has_nursery(heap) ? sizing->new_external_bytes : 0;
    return precise_usage_bytes(&heap->space.old) + minus(sizing->external_bytes, young_bytes) +
               more_bytes >
           sizing->goal_bytes;
}

void precise_sizing_plan(struct precise_heap *heap, bool full)
{
    struct sizing *sizing = &heap->sizing;
    size_t room = precise_sizing_limit_room(heap, true);
    /* Half, so that the survivors fit beside it. The copying mode's room has been halved. */
    sizing->young_goal_bytes = heap->space.young.movable_bytes +
                               MIN(heap->options.nursery_bytes, copies(heap) ? room : room / 2);
    sizing->new_external_bytes = 0;
    if (!full)
        return;
    size_t live_bytes = precise_heap_used_bytes(heap) + sizing->external_bytes;
    /* Roots cost a collection as much as objects do, so a deep VM stack must space them out. */
    sizing->goal_bytes =
        MAX(heap->options.min_bytes, live_bytes + headroom(heap, live_bytes) + sizing->root_bytes);
    /* Near the limit, young collections would come ever faster and free ever less. */
    if (precise_heap_has_nursery(heap))
        sizing->goal_bytes = MIN(sizing->goal_bytes, live_bytes + room / 4 * 3 +
                                                         headroom(heap, sizing->external_bytes));
}

size_t precise_sizing_block_room(const struct precise_heap *heap)
{
    if (heap->collecting)
        return minus(heap->sizing.quota_bytes, used_block_bytes(heap));
    if (copies(heap))
        return PRECISE_MAX_BYTES;
    return minus(block_limit(heap) - reserve_of(block_limit(heap)), used_block_bytes(heap));
}

size_t precise_sizing_wanted_blocks(const struct precise_heap *heap)
{
    size_t bytes =
        minus(heap->sizing.goal_bytes, precise_heap_used_bytes(heap) + heap->sizing.external_bytes);
    return MIN(bytes, heap->options.limit_bytes) / BLOCK_BYTES;
}

size_t precise_sizing_set_quota(struct precise_heap *heap, size_t moving_bytes)
{
    size_t used_bytes = used_block_bytes(heap), more_bytes = 0;
    /* Only a compaction knows what its blocks hold, and so that copying will free as many. */
    size_t kept_bytes = reserve_of(block_limit(heap));
    if (heap->compacting) {
        kept_bytes = 0;
        more_bytes = used_bytes;
    } else if (heap->full) {
        kept_bytes /= 2;
        more_bytes =
            reserve_of(used_bytes) + MIN(used_bytes, minus(heap->sizing.goal_bytes, used_bytes));
    }
    size_t room =
        copies(heap) ? PRECISE_MAX_BYTES : minus(block_limit(heap), used_bytes + kept_bytes);
    room -= room % BLOCK_BYTES;
    /* Each worker leaves a block partly filled. */
    size_t wanted_bytes = moving_bytes + more_bytes + heap->options.workers * BLOCK_BYTES;
    heap->sizing.quota_bytes = used_bytes + MIN(room, wanted_bytes);
    return MIN(room, more_bytes);
}

void precise_sizing_trim_to_limit(struct precise_heap *heap)
{
    precise_blocks_trim(&heap->blocks,
                        minus(block_limit(heap), used_block_bytes(heap)) / BLOCK_BYTES);
}

/* Faulting pages in costs more than filling them, so there is a margin for a wavering size. */
void precise_sizing_trim(struct precise_heap *heap, size_t young_large_bytes)
{
    size_t goal_bytes = minus(heap->sizing.goal_bytes, heap->sizing.external_bytes);
    size_t bytes = goal_bytes / 16 + 2 * (heap->options.nursery_bytes + young_large_bytes);
    /* With generations the next full collection, and so the need for its copies, is far off. */
    if (copies(heap) && !precise_heap_has_nursery(heap))
        bytes += goal_bytes;
    precise_blocks_trim(&heap->blocks,
                        precise_sizing_wanted_blocks(heap) + howmany(bytes, BLOCK_BYTES));
    precise_sizing_trim_to_limit(heap);
    if (heap->blocks.count * BLOCK_BYTES / OVERSIZE > goal_bytes + heap->nursery.bytes &&
        heap->full)
        precise_blocks_shrink(&heap->blocks);
}

char *precise_sizing_block_to_warm(struct precise_heap *heap)
{
    size_t warm_bytes = precise_blocks_count(&heap->blocks, BLOCK_WARM) * BLOCK_BYTES;
    if (heap->blocks.counts[BLOCK_WARM] >= heap->sizing.promoted_bytes / BLOCK_BYTES ||
        used_block_bytes(heap) + warm_bytes + BLOCK_BYTES > block_limit(heap))
        return NULL;
    return precise_blocks_warm(&heap->blocks);
}
