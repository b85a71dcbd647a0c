/* include/tracegc/tracegc.h */
#include "collector/collector.h"
#include "collector/finalizers.h"
#include "collector/heap/arena.h"
#include "collector/weak_links.h"
#include "runtime/allocate.h"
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

void *tracegc_malloc_pointer_free(size_t bytes)
{
    return allocate_typed((struct request){bytes, 0, true, TYPE_POINTER_FREE});
}

void *tracegc_malloc_typed(size_t bytes, int type)
{
    struct collector *collector = runtime_collector();
    if (collector && (unsigned)type - FIRST_TRACED_TYPE < collector->heap->types.traced_count)
        return allocate_typed((struct request){bytes, 0, true, (uint8_t)type});
    errno = EINVAL;
    return NULL;
}

void tracegc_mark_pointer(struct tracegc_marker *marker, const void *pointer)
{
    marker_visit(marker, (uintptr_t)pointer);
}

int tracegc_define_type(tracegc_trace_fn *trace)
{
    struct collector *collector = runtime_collector();
    unsigned type = collector && trace ? type_define(collector->heap, trace, false) : 0;
    return type ? (int)type : -1;
}

static bool find_block(const void *pointer, struct slot *slot)
{
    return runtime_collector() &&
           heap_resolve(runtime_collector()->heap, (uintptr_t)pointer, slot) && slot_is_block(slot);
}

int tracegc_register_finalizer(void *block, void (*finalize)(void *block, void *data), void *data,
                               enum tracegc_finalizer_order order)
{
    struct finalizer finalizer = {finalize, data,
                                  order == TRACEGC_FINALIZE_ORDERED ? FINALIZE_IGNORING_SELF
                                                                    : FINALIZE_UNORDERED};
    struct slot slot;
    return find_block(block, &slot) && slot.start == (uintptr_t)block &&
                   finalizer_swap(runtime_collector(), &slot, &finalizer)
               ? 0
               : -1;
}

size_t tracegc_finalize(void)
{
    return runtime_collector() ? finalizers_run(runtime_collector()) : 0;
}

int tracegc_register_weak(void **link, void *target)
{
    struct slot slot;
    if (!weak_link_is_aligned(link) || !find_block(target, &slot) ||
        weak_link_add(runtime_collector(), link, LINK_SHORT, (uintptr_t)target) == LINK_NO_MEMORY)
        return -1;
    *link = target;
    return 0;
}

int tracegc_unregister_weak(void **link)
{
    return weak_link_is_aligned(link) && runtime_collector() &&
                   weak_link_remove(runtime_collector(), link, LINK_SHORT) == LINK_DONE
               ? 0
               : -1;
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
