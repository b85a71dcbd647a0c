#include "gc/usage.h"

struct totals {
    _Atomic size_t allocated, freed, reclaimed;
};

static struct totals now, at_last_cycle;
static _Atomic size_t promised_bytes;

void usage_add(size_t bytes)
{
    atomic_fetch_add_explicit(&now.allocated, bytes, memory_order_relaxed);
}

void *usage_add_block(void *block)
{
    struct slot slot;
    if (gc_find_block(block, &slot))
        usage_add(slot.bytes);
    return block;
}

void usage_remove_freed(size_t bytes)
{
    atomic_fetch_add_explicit(&now.freed, bytes, memory_order_relaxed);
}

void usage_after_cycle(size_t reclaimed_bytes)
{
    at_last_cycle.allocated = now.allocated;
    at_last_cycle.freed = now.freed;
    at_last_cycle.reclaimed = atomic_fetch_add(&now.reclaimed, reclaimed_bytes);
    GC_gc_no++;
}

size_t usage_bytes(void)
{
    const struct heap *heap = gc_collector()->heap;
    size_t gone = now.freed + now.reclaimed;
    return heap->types.malloc_is_manual ? size_beyond(now.allocated, gone) : heap_used_bytes(heap);
}

EXPORT size_t GC_get_gc_no(void)
{
    return GC_gc_no;
}

EXPORT size_t GC_get_free_bytes(void)
{
    const struct heap *heap = gc_collector()->heap;
    return max_size(size_beyond(heap_footprint_bytes(heap), heap_used_bytes(heap)),
                    size_beyond(promised_bytes, usage_bytes()));
}

EXPORT size_t GC_get_heap_size(void)
{
    return usage_bytes() + GC_get_free_bytes();
}
ALSO(GC_get_obtained_from_os_bytes, GC_get_heap_size);

void usage_promise(size_t more_bytes)
{
    promised_bytes = GC_get_heap_size() + more_bytes;
}

size_t usage_promised_bytes(void)
{
    return promised_bytes;
}

EXPORT size_t GC_get_memory_use(void)
{
    return usage_bytes();
}

/* What goes back to the system is no part of the heap any more. */
EXPORT size_t GC_get_unmapped_bytes(void)
{
    return 0;
}

EXPORT size_t GC_get_total_bytes(void)
{
    return now.allocated;
}

EXPORT size_t GC_get_bytes_since_gc(void)
{
    return size_beyond(now.allocated, at_last_cycle.allocated);
}

EXPORT size_t GC_get_expl_freed_bytes_since_gc(void)
{
    return size_beyond(now.freed, at_last_cycle.freed);
}

EXPORT void GC_get_heap_usage_safe(size_t *heap_bytes, size_t *free_bytes, size_t *unmapped_bytes,
                                   size_t *bytes_since_cycle, size_t *total_bytes)
{
    size_t vacant = GC_get_free_bytes();
    size_t *places[] = {heap_bytes, free_bytes, unmapped_bytes, bytes_since_cycle, total_bytes};
    size_t values[] = {usage_bytes() + vacant, vacant, 0, GC_get_bytes_since_gc(), now.allocated};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i])
            *places[i] = values[i];
}

/* A field of all ones is unknown. Returns the bytes that it filled in. */
EXPORT size_t GC_get_prof_stats(void *statistics, size_t bytes)
{
    size_t vacant = GC_get_free_bytes(), heap_bytes = usage_bytes() + vacant;
    const struct {
        size_t heap, vacant, unmapped, allocated_since, allocated_before, uncollectable, cycles;
        size_t more_markers, reclaimed_by_last, reclaimed_before, freed_since, from_system;
    } all = {
        .heap = heap_bytes,
        .vacant = vacant,
        .allocated_since = GC_get_bytes_since_gc(),
        .allocated_before = at_last_cycle.allocated,
        .uncollectable = SIZE_MAX,
        .cycles = GC_gc_no,
        .reclaimed_by_last = size_beyond(now.reclaimed, at_last_cycle.reclaimed),
        .reclaimed_before = at_last_cycle.reclaimed,
        .freed_since = GC_get_expl_freed_bytes_since_gc(),
        .from_system = heap_bytes,
    };
    memset(statistics, 0xff, bytes);
    memcpy(statistics, &all, min_size(bytes, sizeof all));
    return min_size(bytes, sizeof all);
}
ALSO(GC_get_prof_stats_unsafe, GC_get_prof_stats);

EXPORT void GC_dump(void)
{
    statistics_print_line(collector_statistics(gc_collector()));
}
ALSO(GC_dump_named, GC_dump);
