#include "gc/cycles.h"

#include "collector/finalizers.h"
#include "collector/heap/purge.h"
#include "gc/safepoint.h"
#include "gc/stock.h"
#include "gc/usage.h"
#include "runtime/runtime.h"
#include "runtime/schedule.h"
#include "runtime/thread.h"

#include <pthread.h>

#define LEAST_GROWTH_BYTES (4 * MIB)
/* Marking beside the program takes more time and memory in all, so this much is left to a stop. */
#define MOST_STOPPED_BYTES (64 * MIB)

static void (*_Atomic start_callback)(void);
static _Atomic size_t most_heap_bytes, notified_cycle, expected_scan_bytes;
static _Atomic int only_on_request;
static THREAD_LOCAL bool in_start_callback;
/* The frame that is running finalizers, or 0. One of them may have jumped out of it since. */
static THREAD_LOCAL uintptr_t finalizing_frame;

/* The second test is for a heap that has leapt since, as after GC_expand_hp(). */
static bool is_small(void)
{
    return runtime_options()->marking == MARKING_AUTO && expected_scan_bytes < MOST_STOPPED_BYTES &&
           heap_used_bytes(gc_collector()->heap) < 2 * MOST_STOPPED_BYTES;
}

/* A thread outside our calls is in malloc(), or in tracegc_collect(). It has to wait for the whole
 * cycle, since none may come to a safepoint afterwards. */
static enum marking before_cycle(enum cause cause, enum marking chosen)
{
    bool requested = cause == CAUSE_REQUEST, in_call = safepoint_is_here();
    if (GC_dont_gc || in_start_callback || (only_on_request && !requested) ||
        (!in_call && !requested && gc_collector()->heap->types.malloc_is_manual))
        return MARKING_AUTO;
    void (*callback)(void) = start_callback;
    if (callback && in_call) {
        in_start_callback = true;
        callback();
        in_start_callback = false;
    }
    return !in_call || is_small() || safepoint_is_rare() ? MARKING_STOP : chosen;
}

/* No cycle is due below this. */
static size_t quiet_bytes(void)
{
    return runtime_options()->limit_bytes ? 0 : usage_promised_bytes();
}

/* Such a program never means to free, so there is no backing off from cycles that find nothing. It
 * is also used to a heap that starts small, and has little room beyond what is live. A cycle
 * beside the program starts earlier, since the heap goes on growing while it marks. */
static struct pace pace_for_garbage(struct pace pace, struct cycle_outcome outcome, bool in_stop)
{
    size_t unscanned_bytes = size_beyond(outcome.used_bytes, outcome.scanned_bytes);
    size_t growth = max_size(outcome.scanned_bytes / 5 * (in_stop ? 4 : 3) + unscanned_bytes / 3,
                             LEAST_GROWTH_BYTES);
    growth = max_size(growth, size_beyond(quiet_bytes(), outcome.used_bytes));
    /* Near a limit, the usual pace knows best. */
    pace.growth_bytes = min_size(growth, max_size(pace.growth_bytes, outcome.headroom.bytes / 2));
    pace.trigger_bytes = outcome.used_bytes + pace.growth_bytes;
    pace.reserve_bytes = pace.growth_bytes;
    pace.fruitful = true;
    return pace;
}

static struct pace after_cycle(const struct cycle_result *result, struct cycle_outcome outcome,
                               struct pace pace)
{
    if (result->failure)
        return pace;
    /* What is live is taken to grow as it did. */
    static size_t last_scan_bytes;
    expected_scan_bytes =
        result->scanned_bytes + size_beyond(result->scanned_bytes, last_scan_bytes);
    last_scan_bytes = result->scanned_bytes;
    usage_after_cycle(result->swept.bytes);
    if (gc_collector()->has_due)
        stock_interrupt();
    return pace_for_garbage(pace, outcome, result->marking == MARKING_STOP);
}

void cycles_start(struct collector *collector)
{
    collector->stop_to_decide = safepoint_stop;
    schedule_client = (struct schedule_client){before_cycle, after_cycle};
    pthread_atfork(NULL, NULL, safepoint_after_fork);
}

void cycles_begin(void)
{
    pacing_trigger_bytes =
        max_size(min_size(pacing_trigger_bytes, LEAST_GROWTH_BYTES), quiet_bytes());
}

bool cycles_leave_room(size_t bytes)
{
    return !most_heap_bytes || bytes <= size_beyond(most_heap_bytes, usage_bytes());
}

void cycles_collect(void)
{
    gc_collector();
    thread_wipe_dead_frames();
    safepoint_enter();
    schedule_collect();
    safepoint_leave();
}

void cycles_deliver(void)
{
    struct collector *collector = gc_collector();
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (LIKELY(!collector->has_due) || frame < finalizing_frame || safepoint_is_here())
        return;
    int saved_errno = errno;
    size_t cycle = GC_gc_no;
    void (*notify)(void) = GC_finalizer_notifier;
    if (!GC_finalize_on_demand) {
        finalizing_frame = frame;
        finalizers_run(collector);
        finalizing_frame = 0;
    } else if (atomic_exchange(&notified_cycle, cycle) != cycle && notify) {
        notify();
    }
    errno = saved_errno;
}

EXPORT void GC_gcollect(void)
{
    cycles_collect();
    cycles_deliver();
}

EXPORT void GC_gcollect_and_unmap(void)
{
    GC_gcollect();
    purge_all(gc_collector()->heap);
}

/* A cycle cannot be called off, so the program is asked only before it. */
EXPORT int GC_try_to_collect(int (*should_stop)(void))
{
    size_t before = GC_gc_no;
    if (!should_stop())
        GC_gcollect();
    return GC_gc_no != before;
}

/* Returns whether work is left for the caller, which is never: a task does it. */
EXPORT int GC_collect_a_little(void)
{
    const struct heap *heap = gc_collector()->heap;
    safepoint_enter();
    schedule_poll(heap_used_bytes(heap), 0);
    safepoint_leave();
    cycles_deliver();
    return 0;
}
ALSO(GC_start_incremental_collection, GC_collect_a_little);

/* A stop that decides looks at this count once the program stands still. */
EXPORT void GC_disable(void)
{
    __atomic_fetch_add(&GC_dont_gc, 1, __ATOMIC_SEQ_CST);
}

EXPORT void GC_enable(void)
{
    __atomic_fetch_sub(&GC_dont_gc, 1, __ATOMIC_SEQ_CST);
}

EXPORT int GC_is_disabled(void)
{
    return GC_dont_gc != 0;
}

EXPORT void GC_set_disable_automatic_collection(int disabled)
{
    only_on_request = disabled;
}

EXPORT int GC_get_disable_automatic_collection(void)
{
    return only_on_request;
}

EXPORT void GC_set_start_callback(void (*callback)(void))
{
    start_callback = callback;
}

EXPORT void (*GC_get_start_callback(void))(void)
{
    return start_callback;
}

EXPORT void GC_set_max_heap_size(size_t bytes)
{
    most_heap_bytes = bytes;
}

/* A program asks for a bigger heap so as to have fewer cycles. It gets just that. */
EXPORT int GC_expand_hp(size_t bytes)
{
    const struct heap *heap = gc_collector()->heap;
    if (!cycles_leave_room(bytes) || bytes / CHUNK_BYTES >= heap->most_chunks)
        return false;
    usage_promise(bytes);
    pacing_trigger_bytes = max_size(pacing_trigger_bytes, quiet_bytes());
    return true;
}
