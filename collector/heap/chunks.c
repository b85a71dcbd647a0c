#include "collector/heap/chunks.h"

#include "base/check.h"
#include "base/own.h"
#include "collector/heap/huge_pages.h"
#include "collector/heap/span_list.h"

enum { EXACT_BINS = 32, MOST_CANDIDATES = 16, METADATA_STEP_CHUNKS = 4096 };

static unsigned bin_of(size_t count)
{
    if (count < EXACT_BINS)
        return (unsigned)count;
    unsigned power = log2_floor(count);
    size_t bin = EXACT_BINS + 2 * (power - log2_floor(EXACT_BINS)) + (count >> (power - 1) & 1);
    return (unsigned)min_size(bin, FREE_BIN_COUNT - 1);
}

static void add_count(_Atomic size_t *counter, size_t change)
{
    size_t old = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, old + change, memory_order_relaxed);
}

static void list(struct heap *heap, size_t first, size_t count, size_t dirty)
{
    if (!count)
        return;
    struct span *span = &heap->spans[first];
    span->first = span[count - 1].first = (uint32_t)first;
    span->chunks = (uint32_t)count;
    span->dirty_chunks = (uint32_t)dirty;
    span_list_append(heap, &heap->chunks.bins[dirty > 0][bin_of(count)], span);
    heap->chunks.filled_bins[dirty > 0] |= 1UL << bin_of(count);
    add_count(&heap->chunks.dirty, dirty);
}

static void unlist(struct heap *heap, struct span *span)
{
    bool dirty = span->dirty_chunks > 0;
    struct span_list *bin = &heap->chunks.bins[dirty][bin_of(span->chunks)];
    span_list_remove(heap, bin, span);
    if (!bin->head)
        heap->chunks.filled_bins[dirty] &= ~(1UL << bin_of(span->chunks));
    add_count(&heap->chunks.dirty, -(size_t)span->dirty_chunks);
}

static size_t count_dirty(const struct heap *heap, size_t first, size_t count)
{
    size_t dirty = 0;
    for (size_t chunk = first; chunk < first + count; chunk++)
        dirty += heap->spans[chunk].backing == BACKING_DIRTY;
    return dirty;
}

static void set_kind(struct span *first, size_t count, enum span_kind kind)
{
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&first[i].kind, kind, memory_order_release);
}

static struct span *free_span_at(struct heap *heap, size_t end_chunk)
{
    if (end_chunk >= heap_chunk_count(heap) || span_kind(&heap->spans[end_chunk]) != SPAN_FREE)
        return NULL;
    return &heap->spans[heap->spans[end_chunk].first];
}

void chunks_insert(struct heap *heap, size_t first, size_t count)
{
    size_t dirty = count_dirty(heap, first, count);
    set_kind(&heap->spans[first], count, SPAN_FREE);
    struct span *neighbours[] = {free_span_at(heap, first - 1), free_span_at(heap, first + count)};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        if (neighbours[i]) {
            unlist(heap, neighbours[i]);
            first = min_size(first, neighbours[i]->first);
            count += neighbours[i]->chunks;
            dirty += neighbours[i]->dirty_chunks;
        }
    }
    list(heap, first, count, dirty);
}

void chunks_carve(struct heap *heap, struct span *free_span, size_t first, size_t count)
{
    size_t start = free_span->first, before = first - start;
    size_t after = free_span->chunks - before - count;
    size_t dirty = count_dirty(heap, first, count), rest = free_span->dirty_chunks - dirty;
    size_t dirty_before = before <= after ? count_dirty(heap, start, before)
                                          : rest - count_dirty(heap, first + count, after);
    unlist(heap, free_span);
    list(heap, start, before, dirty_before);
    list(heap, first + count, after, rest - dirty_before);
    set_kind(&heap->spans[first], count, SPAN_PURGING);
    heap->spans[first].dirty_chunks = (uint32_t)dirty;
}

/* Gives the next `count` chunks their metadata, as foreign ones. */
static bool append_chunks(struct heap *heap, size_t count, enum backing backing)
{
    size_t first = heap_chunk_count(heap), mapped = align_up(first + count, METADATA_STEP_CHUNKS);
    if (!own_extend((struct range){(uintptr_t)heap->spans, (uintptr_t)(heap->spans + mapped)}) ||
        !own_extend(
            (struct range){(uintptr_t)heap->shortcuts, (uintptr_t)(heap->shortcuts + mapped)}))
        return false;
    for (size_t chunk = first; chunk < first + count; chunk++)
        heap->spans[chunk].backing = backing;
    atomic_store_explicit(&heap->chunk_count, first + count, memory_order_release);
    return true;
}

static long map_chunks(struct heap *heap, struct range range)
{
    if (mode_of(&heap->modes.growth) == GROWTH_OPEN)
        return os_map_at(range);
    heap->modes.refusals++;
    return -ENOMEM;
}

static long map_more(struct heap *heap, size_t count)
{
    if (count > heap->most_chunks - heap_chunk_count(heap))
        return -ENOMEM;
    struct range range = chunk_range(heap, heap_chunk_count(heap), count);
    long result = map_chunks(heap, range);
    if (result == 0 && !append_chunks(heap, count, BACKING_CLEAN)) {
        os_unmap(range);
        return -ENOMEM;
    }
    return result;
}

bool chunks_init(struct heap *heap)
{
    if (map_more(heap, REGION_CHUNKS) != 0)
        return false;
    /* Chunk 0 stays foreign, so that the base address, which free() handles, keeps no block. */
    chunks_insert(heap, 1, REGION_CHUNKS - 1);
    return true;
}

static long append_free(struct heap *heap, size_t count)
{
    size_t first = heap_chunk_count(heap);
    long result = map_more(heap, count);
    if (result == 0)
        chunks_insert(heap, first, count);
    return result;
}

bool chunks_reach(struct heap *heap, size_t count)
{
    return count <= heap_chunk_count(heap) ||
           append_free(heap, count - heap_chunk_count(heap)) == 0;
}

/* Grows the heap towards a free span of `count` chunks at its end, or steps over a stranger. */
static bool extend(struct heap *heap, size_t count)
{
    size_t first = heap_chunk_count(heap);
    const struct span *last = free_span_at(heap, first - 1);
    size_t more = align_up(count - (last ? min_size(last->chunks, count - 1) : 0), REGION_CHUNKS);
    long result = append_free(heap, more);
    return result == 0 ||
           (result == -EEXIST && append_chunks(heap, REGION_CHUNKS, BACKING_UNMAPPED));
}

static struct span *best_in_bin(struct heap *heap, const struct span_list *bin, size_t count)
{
    struct span *best = NULL;
    uint32_t at = bin->tail;
    for (int i = 0; at && i < MOST_CANDIDATES; i++, at = heap->spans[at].previous) {
        struct span *span = &heap->spans[at];
        if (span->chunks >= count && (!best || span->chunks < best->chunks))
            best = span;
        if (span->chunks >= count && span->chunks < EXACT_BINS)
            break;
    }
    return best;
}

/* Dirty memory first: it costs no page fault and adds nothing to the footprint. */
static struct span *best_fit(struct heap *heap, size_t count)
{
    for (int dirty = 1; dirty >= 0; dirty--) {
        uint64_t bins = heap->chunks.filled_bins[dirty] >> bin_of(count) << bin_of(count);
        for (; bins; bins &= bins - 1) {
            struct span *best =
                best_in_bin(heap, &heap->chunks.bins[dirty][__builtin_ctzll(bins)], count);
            if (best)
                return best;
        }
    }
    return NULL;
}

struct span *chunks_largest_dirty(struct heap *heap)
{
    uint64_t bins = heap->chunks.filled_bins[1];
    return bins ? &heap->spans[heap->chunks.bins[1][log2_floor(bins)].head] : NULL;
}

/* Maps the regions under some chunks of a free span. One that a stranger took becomes foreign. */
static long map_again(struct heap *heap, struct span *free_span, size_t first, size_t count)
{
    size_t region = align_down(first, REGION_CHUNKS), most = SIZE_MAX;
    while (region < first + count) {
        size_t run = 0;
        while (run < most && region + run < first + count &&
               heap->spans[region + run].backing == BACKING_UNMAPPED)
            run += REGION_CHUNKS;
        long result = run ? map_chunks(heap, chunk_range(heap, region, run)) : 0;
        if (result == -EEXIST && run > REGION_CHUNKS) {
            most = REGION_CHUNKS;
            continue;
        }
        if (result == -EEXIST) {
            chunks_carve(heap, free_span, region, REGION_CHUNKS);
            set_kind(&heap->spans[region], REGION_CHUNKS, SPAN_FOREIGN);
        }
        if (result != 0)
            return result;
        for (size_t chunk = region; chunk < region + run; chunk++)
            heap->spans[chunk].backing = BACKING_CLEAN;
        region += max_size(run, REGION_CHUNKS);
    }
    return 0;
}

/* Purged memory that is needed again within a second should not have been purged. */
static void count_needed_again(struct heap *heap, size_t first, size_t count)
{
    size_t purged = 0;
    for (size_t chunk = first; chunk < first + count; chunk++) {
        purged += heap->spans[chunk].purged;
        heap->spans[chunk].purged = heap->spans[chunk].reclaimed = false;
    }
    if (purged && os_now_ns() - heap->chunks.purged_at_ns < SECOND_NS)
        heap->chunks.needed_again += purged;
}

static long use(struct heap *heap, struct span *free_span, size_t first, size_t count)
{
    long result = map_again(heap, free_span, first, count);
    if (result != 0)
        return result;
    chunks_carve(heap, free_span, first, count);
    if (heap->spans[first].dirty_chunks < count)
        huge_pages_consider(heap, first, count);
    count_needed_again(heap, first, count);
    add_count(&heap->chunks.used, count);
    return 0;
}

static size_t place_in(const struct heap *heap, const struct span *span, size_t count,
                       size_t alignment)
{
    if (alignment > 1)
        return (align_up(span_range(heap, span).start, alignment * CHUNK_BYTES) - heap->base) /
               CHUNK_BYTES;
    bool dirty_end =
        span->backing != BACKING_DIRTY && span[span->chunks - 1].backing == BACKING_DIRTY;
    return span->first + (dirty_end ? span->chunks - count : 0);
}

struct span *chunks_take(struct heap *heap, size_t count, size_t alignment)
{
    for (;;) {
        struct span *free_span = best_fit(heap, count + alignment - 1);
        if (!free_span) {
            if (!extend(heap, count + alignment - 1))
                return NULL;
            continue;
        }
        size_t first = place_in(heap, free_span, count, alignment);
        long result = use(heap, free_span, first, count);
        if (result == -EEXIST)
            continue;
        if (result != 0)
            return NULL;
        struct span *span = &heap->spans[first];
        for (size_t i = 0; i < count; i++)
            span[i].first = (uint32_t)first;
        span->chunks = (uint32_t)count;
        span->pages = SPAN_PAGES_PLAIN;
        span->type = TYPE_MALLOC;
        atomic_store_explicit(&span->access, SPAN_OPEN, memory_order_relaxed);
        state_store(&span->flags, 0);
        atomic_store_explicit(&span->marks, NULL, memory_order_relaxed);
        atomic_store_explicit(&span->notes, NULL, memory_order_relaxed);
        return span;
    }
}

void chunks_publish(struct span *span, enum span_kind kind)
{
    set_kind(span, span->chunks, kind);
}

bool chunks_grow(struct heap *heap, struct span *span, size_t count)
{
    size_t first = span->first + span->chunks;
    struct span *next = free_span_at(heap, first);
    size_t have = next ? next->chunks : 0;
    if (have < count && first + have == heap_chunk_count(heap) && extend(heap, count))
        next = free_span_at(heap, first);
    if (!next || next->chunks < count || use(heap, next, first, count) != 0)
        return false;
    for (size_t chunk = first; chunk < first + count; chunk++)
        heap->spans[chunk].first = span->first;
    span->chunks += (uint32_t)count;
    set_kind(&heap->spans[first], count, SPAN_LARGE);
    return true;
}

void chunks_give(struct heap *heap, size_t first, size_t count, enum backing backing,
                 bool reclaimed)
{
    add_count(&heap->chunks.used, -count);
    if (heap->vacating.run && !heap->vacating.run(heap->vacating.argument, first, count, &backing))
        return;
    for (size_t chunk = first; chunk < first + count; chunk++) {
        heap->spans[chunk].backing = backing;
        heap->spans[chunk].reclaimed = reclaimed;
    }
    chunks_insert(heap, first, count);
}
