/* include/tracegc/tracegc.h */
#include "collector/heap/arena.h"
#include "runtime/instance.h"
#include "runtime/schedule.h"

#include <string.h>

#pragma GCC visibility push(default)
#include <tracegc/tracegc.h>
#pragma GCC visibility pop

const char *tracegc_version(void)
{
    return TRACEGC_VERSION;
}

void tracegc_collect(void)
{
    schedule_collect();
}

void tracegc_pause(void)
{
    schedule_pause();
}

void tracegc_resume(void)
{
    schedule_resume();
}

static struct range range_of(const void *start, size_t bytes)
{
    /* No mapping lies beyond 2^56, and a range may not wrap. */
    uintptr_t top = (uintptr_t)1 << 56, from = min_size((uintptr_t)start, top);
    return (struct range){from, from + min_size(bytes, top - from)};
}

int tracegc_add_roots(const void *start, size_t bytes)
{
    return collector_add_roots(&instance.collector, range_of(start, bytes)) ? 0 : -1;
}

int tracegc_remove_roots(const void *start, size_t bytes)
{
    return collector_remove_roots(&instance.collector, range_of(start, bytes)) ? 0 : -1;
}

static int set_kept(const void *pointer, bool kept)
{
    return instance_has_heap() && collector_set_kept(&instance.collector, (uintptr_t)pointer, kept)
               ? 0
               : -1;
}

int tracegc_keep(const void *pointer)
{
    return set_kept(pointer, true);
}

int tracegc_unkeep(const void *pointer)
{
    return set_kept(pointer, false);
}

void tracegc_get_stats(struct tracegc_stats *stats, size_t stats_bytes)
{
    const struct statistics *statistics = &instance.collector.statistics;
    enum marking marking = statistics->marking;
    struct tracegc_stats all = {
        .cycles = statistics->cycles,
        .skipped = statistics->skipped,
        .reclaimed_bytes = statistics->reclaimed_bytes,
        .reclaimed_blocks = statistics->reclaimed_blocks,
        .used_bytes = instance_has_heap() ? arenas_used_bytes(&instance.heap) : 0,
        .live_bytes = statistics->live_bytes,
        .heap_bytes = heap_footprint_bytes(&instance.heap),
        .stalls = statistics->stalls,
        .total_stall_ns = statistics->total_stall_ns,
        .longest_stall_ns = statistics->longest_stall_ns,
        .marking = options_marking_name(marking == MARKING_AUTO ? MARKING_STOP : marking),
        .skip_reason = statistics->skip_reason,
    };
    memset(stats, 0, stats_bytes);
    memcpy(stats, &all, min_size(stats_bytes, sizeof all));
}
