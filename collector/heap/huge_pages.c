#include "collector/heap/huge_pages.h"

#include "collector/heap/chunks.h"

#include <sys/mman.h>

enum {
    SMALL_HEAP_CHUNKS = 6 * MIB / CHUNK_BYTES,
    CREDIT_PER_FILLED_CHUNK = 8,
    PROBE_PAGES = 128,
    /* Ready memory is resident but unused, so it is kept to this share of the heap, and this much.
     */
    READY_SHARE = 12,
    MOST_READY_CHUNKS = 4 * REGION_CHUNKS,
    ADVICE_POPULATE_WRITE = 23, /* Linux 5.14 */
    ADVICE_COLLAPSE = 25,       /* Linux 6.1 */
};

/* Judges by the pages in the middle: the two ends are touched even in a sparse block. */
static bool is_filled(struct range range)
{
    unsigned char resident[PROBE_PAGES] = {0};
    size_t page = os_page_bytes(), count = min_size(range_bytes(range) / page, PROBE_PAGES);
    uintptr_t start = align_down(range.start + (range_bytes(range) - count * page) / 2, page);
    if (os_call(SYS_mincore, start, count * page, resident) != 0)
        return false;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += resident[i] & 1;
    return filled * 4 >= count * 3;
}

static bool deserves_huge_pages(struct heap *heap, size_t count)
{
    struct chunks *chunks = &heap->chunks;
    if (range_bytes(chunks->probe) && count > 1) {
        if (is_filled(chunks->probe))
            chunks->huge_credit +=
                range_bytes(chunks->probe) / CHUNK_BYTES * CREDIT_PER_FILLED_CHUNK;
        chunks->probe = (struct range){0};
    }
    if (chunks->used + count < max_size(SMALL_HEAP_CHUNKS, chunks->small_paged) ||
        (count > 1 && chunks->huge_credit < count))
        return false;
    chunks->huge_credit -= count > 1 ? count : 0;
    return true;
}

static bool is_untouched(const struct span *region, size_t taken_first, size_t taken_end,
                         size_t region_first)
{
    for (size_t i = 0; i < REGION_CHUNKS; i++) {
        bool being_taken = region_first + i >= taken_first && region_first + i < taken_end;
        if (region[i].backing != BACKING_CLEAN ||
            (!being_taken && span_kind(&region[i]) != SPAN_FREE))
            return false;
    }
    return true;
}

static void drop_ready(struct heap *heap)
{
    struct chunks *chunks = &heap->chunks;
    for (size_t at = chunks->frontier; at < chunks->ready_end; at += REGION_CHUNKS)
        if (is_untouched(&heap->spans[at], 0, 0, at))
            os_advise(chunk_range(heap, at, REGION_CHUNKS), MADV_DONTNEED);
    chunks->frontier = chunks->ready_end = 0;
}

void huge_pages_consider(struct heap *heap, size_t first, size_t count)
{
    bool huge = deserves_huge_pages(heap, count), any_huge = false;
    size_t end = first + count, run = 0;
    for (size_t region = align_down(first, REGION_CHUNKS);; region += REGION_CHUNKS) {
        struct span *span = &heap->spans[region];
        if (region < end && span->huge != huge && is_untouched(span, first, end, region)) {
            span->huge = huge;
            run += REGION_CHUNKS;
        } else if (run) {
            os_advise(chunk_range(heap, region - run, run), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
            run = 0;
        }
        if (region >= end)
            break;
        any_huge |=
            span->huge && region <= first + count / 2 && first + count / 2 < region + REGION_CHUNKS;
    }
    if (count == 1 && first % REGION_CHUNKS == 0 && heap->spans[first].huge) {
        if (first < heap->chunks.frontier)
            drop_ready(heap);
        heap->chunks.frontier = first;
    }
    bool was_ready = first < heap->chunks.ready_end && end > heap->chunks.frontier;
    if (count > 1 && !any_huge && !was_ready && heap->spans[first].dirty_chunks == 0)
        heap->chunks.probe = chunk_range(heap, first, count);
}

static size_t wanted_ready_chunks(const struct heap *heap)
{
    size_t share = min_size(heap->chunks.used / READY_SHARE, MOST_READY_CHUNKS);
    return share < 2 * REGION_CHUNKS ? 0 : align_down(share, REGION_CHUNKS);
}

bool huge_pages_run_short(const struct heap *heap)
{
    size_t wanted = wanted_ready_chunks(heap), frontier = heap->chunks.frontier;
    return wanted && frontier && heap->chunks.ready_end <= frontier + REGION_CHUNKS + wanted / 2;
}

/* Not the very next region: the program may reach it first, and both would zero it. */
static bool claim_region(struct heap *heap, struct range *range)
{
    struct chunks *chunks = &heap->chunks;
    size_t region = max_size(chunks->ready_end, chunks->frontier + 2 * REGION_CHUNKS);
    size_t end = chunks->frontier + REGION_CHUNKS + wanted_ready_chunks(heap);
    if (region >= end || !chunks->frontier || !chunks_reach(heap, end))
        return false;
    chunks->ready_end = region + REGION_CHUNKS;
    /* All at once, since a change to the mapping must wait for every fault in it. */
    for (size_t at = chunks->frontier + REGION_CHUNKS; at < end; at += REGION_CHUNKS) {
        if (!heap->spans[at].huge && is_untouched(&heap->spans[at], 0, 0, at)) {
            heap->spans[at].huge = true;
            os_advise(chunk_range(heap, at, REGION_CHUNKS), MADV_HUGEPAGE);
        }
    }
    bool is_free = is_untouched(&heap->spans[region], 0, 0, region);
    *range = chunk_range(heap, region, is_free ? REGION_CHUNKS : 0);
    return true;
}

void huge_pages_prepare(struct heap *heap, const _Atomic bool *cancel)
{
    for (bool goes_on = true; goes_on && !*cancel;) {
        struct range range;
        lock_acquire(&heap->chunks.lock);
        goes_on = claim_region(heap, &range);
        lock_release(&heap->chunks.lock);
        if (goes_on)
            os_advise(range, ADVICE_POPULATE_WRITE);
    }
}

/* A bit for each chunk of the region that is free and should not be resident. */
static uint64_t clean_chunks(const struct span *region)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < REGION_CHUNKS; i++)
        if (span_kind(&region[i]) == SPAN_FREE && region[i].backing == BACKING_CLEAN)
            bits |= (uint64_t)1 << i;
    return bits;
}

void huge_pages_give_back(struct heap *heap)
{
    drop_ready(heap);
    for (size_t at = 0; at < heap_chunk_count(heap); at += REGION_CHUNKS) {
        uint64_t clean = heap->spans[at].huge ? clean_chunks(&heap->spans[at]) : 0;
        size_t count = (size_t)__builtin_popcountll(clean);
        if (count < REGION_CHUNKS / 2 || count == REGION_CHUNKS)
            continue;
        heap->spans[at].huge = false;
        os_advise(chunk_range(heap, at, REGION_CHUNKS), MADV_NOHUGEPAGE);
        for (; clean; clean &= clean - 1)
            os_advise(chunk_range(heap, at + (size_t)__builtin_ctzll(clean), 1), MADV_DONTNEED);
    }
}

static bool is_worth_joining(struct heap *heap, const struct span *region)
{
    lock_acquire(&heap->chunks.lock);
    bool worth = region->huge;
    for (size_t i = 0; worth && i < REGION_CHUNKS; i++)
        worth = span_kind(&region[i]) >= SPAN_SLOTS || region[i].backing == BACKING_DIRTY;
    lock_release(&heap->chunks.lock);
    return worth;
}

void huge_pages_restore(struct heap *heap, const _Atomic bool *cancel)
{
    for (size_t region = 0; region < heap_chunk_count(heap) && !*cancel; region += REGION_CHUNKS)
        if (is_worth_joining(heap, &heap->spans[region]))
            os_advise(chunk_range(heap, region, REGION_CHUNKS), ADVICE_COLLAPSE);
}
