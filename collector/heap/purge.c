#include "collector/heap/purge.h"

#include "collector/heap/chunks.h"
#include "collector/heap/huge_pages.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum {
    PIECE_CHUNKS = 8 * MIB / CHUNK_BYTES,
    ALWAYS_KEPT_CHUNKS = 4 * MIB / CHUNK_BYTES,
    MOST_NEEDED_AGAIN_CHUNKS = 128 * MIB / CHUNK_BYTES,
    /* From this size a free span loses its mapping, and so its share of the commit limit. */
    UNMAPPED_FROM_CHUNKS = 64 * MIB / CHUNK_BYTES,
};
/* Of the count of chunks that were needed again. */
#define HALF_LIFE_NS (5 * SECOND_NS)

bool purge_address_space_is_limited(void)
{
    struct rlimit space = {.rlim_cur = RLIM_INFINITY}, data = space;
    os_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
    os_call(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    return space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

static void set_backing(struct heap *heap, size_t first, size_t end, enum backing backing)
{
    for (size_t chunk = first; chunk < end; chunk++) {
        struct span *span = &heap->spans[chunk];
        span->purged |= span->backing == BACKING_DIRTY;
        span->huge &= backing != BACKING_UNMAPPED;
        span->backing = backing;
    }
}

/* Purges mapped chunks of a free span. Drops the lock meanwhile. Locked pages do not go. */
static bool purge_piece(struct heap *heap, struct span *span, size_t first, size_t end, bool unmap)
{
    chunks_carve(heap, span, first, end - first);
    /* First, so that a stop never takes a stranger's new mapping for part of the heap. */
    if (unmap)
        set_backing(heap, first, end, BACKING_UNMAPPED);
    lock_release(&heap->chunks.lock);
    struct range range = chunk_range(heap, first, end - first);
    bool done = (unmap ? os_unmap(range) : os_advise(range, MADV_DONTNEED)) == 0;
    lock_acquire(&heap->chunks.lock);
    if (done != unmap)
        set_backing(heap, first, end, done ? BACKING_CLEAN : BACKING_DIRTY);
    chunks_insert(heap, first, end - first);
    return done;
}

/* Purges from the top of the span, since it is reused from the bottom. */
static bool purge_top(struct heap *heap, struct span *span, bool unmap)
{
    size_t top = span->first + span->chunks - 1;
    while (heap->spans[top].backing != BACKING_DIRTY)
        top--;
    size_t first = top, region_end = align_up(top + 1, REGION_CHUNKS);
    size_t floor = max_size(span->first, region_end - min_size(region_end, PIECE_CHUNKS));
    while (first > floor && heap->spans[first - 1].backing != BACKING_UNMAPPED)
        first--;
    /* A huge page makes all of its region resident, clean chunks too. */
    size_t end = min_size(region_end, span->first + span->chunks);
    size_t inner_first = align_up(first, REGION_CHUNKS), inner_end = align_down(end, REGION_CHUNKS);
    if (!unmap || inner_first >= inner_end)
        return purge_piece(heap, span, first, end, false);
    return top < inner_end ? purge_piece(heap, span, inner_first, inner_end, true)
                           : purge_piece(heap, span, inner_end, end, false);
}

static bool purge_down_to(struct heap *heap, size_t kept_chunks)
{
    bool limited = purge_address_space_is_limited(), purged = false;
    lock_acquire(&heap->chunks.lock);
    for (struct span *span; heap->chunks.dirty > kept_chunks && (span = chunks_largest_dirty(heap));
         purged = true) {
        if (!purge_top(heap, span, limited || span->chunks >= UNMAPPED_FROM_CHUNKS)) {
            heap->chunks.locked_chunks = 2 * heap->chunks.dirty;
            break;
        }
    }
    heap->chunks.purged_at_ns = os_now_ns();
    lock_release(&heap->chunks.lock);
    return purged;
}

static size_t worth_keeping(struct heap *heap)
{
    struct chunks *chunks = &heap->chunks;
    uint64_t now_ns = os_now_ns(), halvings = (now_ns - chunks->decayed_at_ns) / HALF_LIFE_NS;
    lock_acquire(&chunks->lock);
    if (halvings) {
        chunks->needed_again >>= min_size(halvings, 63);
        chunks->decayed_at_ns = now_ns;
    }
    chunks->needed_again = min_size(chunks->needed_again, MOST_NEEDED_AGAIN_CHUNKS + chunks->used);
    size_t count = max_size(chunks->needed_again, chunks->locked_chunks);
    lock_release(&chunks->lock);
    return count;
}

static void purge_beyond(struct heap *heap, size_t share_of_used)
{
    size_t dirty = atomic_load_explicit(&heap->chunks.dirty, memory_order_relaxed);
    size_t kept = ALWAYS_KEPT_CHUNKS +
                  size_beyond(heap_footprint_bytes(heap) / CHUNK_BYTES, dirty) / share_of_used +
                  atomic_load_explicit(&heap->reserve_bytes, memory_order_relaxed) / CHUNK_BYTES;
    if (dirty > kept && dirty > (kept += worth_keeping(heap)))
        purge_down_to(heap, kept - ALWAYS_KEPT_CHUNKS / 2);
}

void purge_excess(struct heap *heap)
{
    purge_beyond(heap, 2);
}

void purge_after_growth(struct heap *heap)
{
    purge_beyond(heap, 16);
}

/* Unmaps the clean regions of free spans. */
static void unmap_clean(struct heap *heap)
{
    lock_acquire(&heap->chunks.lock);
    for (size_t bin = REGION_CHUNKS; bin < FREE_BIN_COUNT; bin++) {
        for (uint32_t at = heap->chunks.bins[0][bin].head; at; at = heap->spans[at].next) {
            size_t end = align_down(at + heap->spans[at].chunks, REGION_CHUNKS);
            for (size_t region = align_up(at, REGION_CHUNKS); region < end; region += REGION_CHUNKS)
                if (heap->spans[region].backing == BACKING_CLEAN &&
                    os_unmap(chunk_range(heap, region, REGION_CHUNKS)) == 0)
                    set_backing(heap, region, region + REGION_CHUNKS, BACKING_UNMAPPED);
        }
    }
    lock_release(&heap->chunks.lock);
}

bool purge_all(struct heap *heap)
{
    bool purged = purge_down_to(heap, 0);
    lock_acquire(&heap->chunks.lock);
    huge_pages_give_back(heap);
    lock_release(&heap->chunks.lock);
    if (purge_address_space_is_limited())
        unmap_clean(heap);
    return purged;
}
