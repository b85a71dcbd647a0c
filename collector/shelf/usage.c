#include "collector/shelf/usage.h"

#include "collector/heap/chunks.h"

#include <sys/mman.h>

/* The kernel takes some microseconds to describe each. */
enum { MOST_STRIPES = 4096 };

static bool is_resident(const struct shelf *shelf, size_t chunk)
{
    return shelf->records.items[chunk].present &&
           span_kind(&shelf->heap->spans[chunk]) >= SPAN_SLOTS;
}

static bool is_resident_memory(const struct shelf *shelf, size_t chunk)
{
    return is_resident(shelf, chunk) && !chunk_is_shelved(&shelf->heap->spans[chunk]);
}

static void advise(const struct shelf *shelf, struct chunk_run within,
                   bool (*wanted)(const struct shelf *, size_t), int advice)
{
    within.end = min_size(within.end, shelf->records.count);
    for (size_t first = within.first, end; first < within.end; first = end + 1) {
        for (end = first; end < within.end && wanted(shelf, end);)
            end++;
        if (end > first)
            os_advise(chunk_range(shelf->heap, first, end - first), advice);
    }
}

/* A huge page has one bit for all of it. Advice for half of one splits it. */
void usage_watch(struct shelf *shelf)
{
    for (size_t first = 0; first < shelf->records.count; first += REGION_CHUNKS / 2)
        advise(shelf, (struct chunk_run){first, first + REGION_CHUNKS / 2}, is_resident, MADV_COLD);
    shelf_lock(shelf, &shelf->heap->chunks.lock);
    for (size_t region = 0; region < shelf->records.count; region += REGION_CHUNKS)
        shelf->heap->spans[region].huge &= !is_resident(shelf, region);
    shelf_unlock(shelf, &shelf->heap->chunks.lock);
}

static void judge_extent(void *argument, const struct extent *extent)
{
    struct shelf *shelf = argument;
    struct chunk_run run = chunks_meeting(shelf->heap, extent->range, shelf->records.count);
    bool unused = shelving_is_unused(extent->resident_bytes, extent->touched_bytes);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        uint8_t *cycles = &shelf->records.items[chunk].idle_cycles;
        *cycles = unused ? *cycles + (*cycles < UINT8_MAX) : 0;
    }
}

static bool is_unshelved(const struct shelf *shelf, size_t chunk)
{
    const struct span *span = &shelf->heap->spans[chunk];
    return span_kind(span) != SPAN_FOREIGN && span->backing != BACKING_UNMAPPED &&
           !chunk_is_shelved(span);
}

/* The advice means nothing for memory with no file behind it, but it makes a mapping differ from
 * its neighbours. */
void usage_measure(struct shelf *shelf)
{
    struct world *world = shelf->collector->world;
    struct chunk_run all = {0, shelf->records.count};
    size_t most = min_size(MOST_STRIPES, shelf->mapping_room > 0 ? (size_t)shelf->mapping_room : 0);
    size_t step =
        REGION_CHUNKS * (1 + shelf->resident_bytes / CHUNK_BYTES / REGION_CHUNKS / MOST_STRIPES);
    for (size_t first = step, stripes = 0; first < all.end && stripes < most; first += 2 * step) {
        struct chunk_run stripe = {first, min_size(first + step, all.end)};
        bool holds_any = false;
        for (size_t chunk = first - step; chunk < stripe.end; chunk++)
            holds_any |= is_resident_memory(shelf, chunk);
        if (holds_any)
            advise(shelf, stripe, is_unshelved, MADV_RANDOM);
        stripes += holds_any ? 2 : 0;
    }
    world->methods->each_extent(world, judge_extent, shelf, &(struct mapping_count){0});
    advise(shelf, all, is_unshelved, MADV_NORMAL);
}
