/* include/tracegc/tracegc.h */
#include "collector/collector.h"
#include "collector/heap/arena.h"
#include "runtime/calls/effects.h"
#include "runtime/runtime.h"
#include "runtime/schedule.h"
#include "scan/memory/exclusions.h"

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
    return runtime_collector() && collector_add_roots(runtime_collector(), range_of(start, bytes))
               ? 0
               : -1;
}

int tracegc_remove_roots(const void *start, size_t bytes)
{
    return runtime_collector() &&
                   collector_remove_roots(runtime_collector(), range_of(start, bytes))
               ? 0
               : -1;
}

int tracegc_exclude(const void *start, size_t bytes)
{
    return WITHOUT_CYCLES(exclusions_add(range_of(start, bytes))) ? 0 : -1;
}

int tracegc_unexclude(const void *start, size_t bytes)
{
    return WITHOUT_CYCLES(exclusions_remove(range_of(start, bytes))) ? 0 : -1;
}

static int set_kept(const void *pointer, bool kept)
{
    return runtime_collector() && collector_set_kept(runtime_collector(), (uintptr_t)pointer, kept)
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
    struct collector *collector = runtime_collector();
    struct tracegc_stats all = {0};
    if (collector)
        arenas_count_pending(collector->heap);
    statistics_fill_in(collector ? collector_statistics(collector) : &(struct statistics){0}, &all);
    memset(stats, 0, stats_bytes);
    memcpy(stats, &all, min_size(stats_bytes, sizeof all));
}
