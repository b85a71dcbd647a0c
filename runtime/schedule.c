#include "runtime/schedule.h"

#include "base/print.h"
#include "collector/cycle.h"
#include "collector/heap/arena.h"
#include "collector/heap/huge_pages.h"
#include "collector/heap/purge.h"
#include "runtime/driver.h"
#include "runtime/runtime.h"
#include "runtime/thread.h"
#include "scan/memory/memory_limit.h"

#include <sys/single_threaded.h>

/* A stop marks this much in a few milliseconds, and costs the program nothing else. */
#define SMALL_HEAP_BYTES (32 * MIB)
/* A second marking thread pays for its start from here. */
#define BYTES_PER_THREAD (2 * MIB)
/* Above this, a last stop shows that the program writes faster than the marker can follow. */
#define LONG_STOP_NS (10 * MS_NS)
/* What copying the page tables costs, at 8.5 ms for each GiB in small pages. */
#define CLONED_BYTES_PER_NS 128

#define ASSIST_BYTES (256 * KIB)
#define THROTTLE_NS (250 * US_NS)
#define LONGEST_WAIT_NS SECOND_NS
#define SHRUNK_FOR_NS (10 * SECOND_NS)

enum cause { CAUSE_GROWTH, CAUSE_STRESS, CAUSE_REQUEST };

static _Atomic unsigned pauses;
static _Atomic bool clones_forbidden;

/* Written by the job; read by anyone, as hints. */
static struct {
    _Atomic size_t scanned_bytes;
    _Atomic uint64_t incremental_stop_ns;
    _Atomic bool cancelled;
    void *ballast;
} last;

struct order {
    enum cause cause;
    enum marking marking;
    size_t due_bytes; /* what the heap will use once the allocation that started it is made */
};

static size_t expected_scan_bytes(void)
{
    size_t used = heap_used_bytes(&instance.heap);
    return instance.pacer.fruitful ? last.scanned_bytes : max_size(used, last.scanned_bytes);
}

static enum marking choose_marking(enum cause cause)
{
    if (instance.options.marking != MARKING_AUTO)
        return instance.options.marking;
    /* A lone thread that waits for the whole cycle has nothing to gain from running beside it.
     * It also needs no signal to stop it, which may be what the last cycle lacked. */
    bool was_skipped = instance.collector.statistics.skip_reason;
    if (expected_scan_bytes() < SMALL_HEAP_BYTES ||
        (__libc_single_threaded && (cause == CAUSE_REQUEST || was_skipped)))
        return MARKING_STOP;
    uint64_t clone_ns = heap_footprint_bytes(&instance.heap) / CLONED_BYTES_PER_NS;
    return last.incremental_stop_ns > max_size(LONG_STOP_NS, 2 * clone_ns) ? MARKING_SNAPSHOT
                                                                           : MARKING_INCREMENTAL;
}

static size_t less(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

/* How far the used part of the heap can grow from `live_bytes` before it meets a limit. The program
 * may be allocating, so the footprint is read before the cgroup's usage, which errs on the safe
 * side. */
static size_t headroom_bytes(size_t live_bytes, bool *limit_kills)
{
    size_t reusable = less(heap_footprint_bytes(&instance.heap), live_bytes), headroom = SIZE_MAX;
    if (instance.options.limit_bytes)
        headroom = less(instance.options.limit_bytes, live_bytes);
    struct memory_limit limit;
    if (task_has_own_descriptors() && memory_limit_read(&limit)) {
        /* The margin is for the cycle's own memory, and for huge pages that are partly used. */
        size_t room = less(limit.limit_bytes + reusable, limit.used_bytes + limit.limit_bytes / 32);
        *limit_kills = room <= headroom && limit.used_bytes <= limit.limit_bytes;
        headroom = min_size(headroom, room);
    }
    return headroom;
}

bool schedule_may_clone(void)
{
    size_t footprint = heap_footprint_bytes(&instance.heap), limit = instance.options.limit_bytes;
    size_t copied = max_size(footprint, last.scanned_bytes);
    return !clones_forbidden && task_has_own_descriptors() &&
           (!limit || footprint + copied <= limit) &&
           copied + copied / 4 < memory_available_bytes();
}

void schedule_forbid_clones(void)
{
    static _Atomic bool none_is_left;
    clones_forbidden = true;
    if (!none_is_left && runtime_is_own_process()) {
        driver_exclude();
        none_is_left = true;
        runtime_allow_cycles();
    }
}

static struct cycle_plan plan_for(struct order order)
{
    unsigned cpus = os_cpu_count();
    unsigned useful = (unsigned)min_size(cpus, 1 + expected_scan_bytes() / BYTES_PER_THREAD);
    bool has_cpus_to_itself = order.cause == CAUSE_REQUEST && __libc_single_threaded;
    return (struct cycle_plan){
        .marking = order.marking,
        .may_clone = order.marking != MARKING_STOP && schedule_may_clone(),
        .stop_threads = useful,
        .concurrent_threads = has_cpus_to_itself ? useful : (useful + 1) / 2,
    };
}

static void record(struct cycle_result result, size_t live_bytes)
{
    struct statistics *statistics = &instance.collector.statistics;
    reason previous = atomic_exchange(&statistics->skip_reason, result.failure);
    bool logged = instance.options.stats || instance.options.log.length;
    if (result.failure) {
        statistics->skipped++;
        if (logged && result.failure != previous)
            print_line("cycle skipped: %s", result.failure);
        return;
    }
    statistics->marking = result.marking;
    statistics->live_bytes = live_bytes;
    statistics->reclaimed_bytes += result.swept.bytes;
    statistics->reclaimed_blocks += result.swept.blocks;
    statistics->cycles++;
    last.scanned_bytes = result.scanned_bytes;
    /* Its decay lets incremental marking have another try in time. */
    last.incremental_stop_ns = result.marking == MARKING_INCREMENTAL
                                   ? result.longest_stop_ns
                                   : last.incremental_stop_ns / 4 * 3;
}

static void pace(struct cycle_result result, size_t live_bytes, size_t request_bytes)
{
    struct heap *heap = &instance.heap;
    struct pacer *pacer = &instance.pacer;
    bool limit_kills = false;
    size_t headroom = headroom_bytes(live_bytes, &limit_kills);
    pacer_update(pacer, (struct cycle_outcome){
                            .used_bytes = live_bytes + request_bytes,
                            .scanned_bytes = result.failure ? live_bytes : result.scanned_bytes,
                            .reclaimed_bytes = result.swept.bytes,
                            .headroom_bytes = headroom,
                            .limit_kills = limit_kills,
                        });
    heap->scrubbing = pacer->fruitful || instance_always_scrubs();
    heap->reserve_bytes = min_size(pacer->growth_bytes, result.swept.bytes);
}

/* A cycle needs address space, most of all when the program has used up its own. */
static void hold_ballast(void)
{
    size_t extent = range_bytes(heap_range(&instance.heap)) + instance.pacer.growth_bytes;
    size_t bytes = 4 * MIB + extent / 12;
    void *ballast;
    while (!(ballast = own_map_sparse(bytes, false)) && !last.ballast && bytes > MIB)
        bytes -= bytes / 4;
    if (ballast) {
        own_unmap(last.ballast);
        last.ballast = ballast;
    }
}

/* The heap would grow into it, never to give it back, and so must not grow meanwhile. That suits
 * only a cycle that the program waits for. */
static void lend_ballast(struct order order)
{
    if (order.marking == MARKING_STOP || order.cause == CAUSE_REQUEST) {
        instance.heap.barred = purge_address_space_is_limited();
        own_unmap(last.ballast);
        last.ballast = NULL;
    }
}

static void run_cycle(struct order order)
{
    struct heap *heap = &instance.heap;
    if (pauses)
        return;
    lend_ballast(order);
    size_t used_before = heap_used_bytes(heap);
    instance.collector.awaited = order.marking == MARKING_STOP && order.cause != CAUSE_REQUEST;
    struct cycle_result result = cycle_run(&instance.collector, plan_for(order));
    instance.collector.awaited = false;
    last.cancelled = result.failure == driver_cancelled;
    if (!last.cancelled) {
        /* What was allocated during the cycle counts towards the next. */
        size_t live_bytes = less(used_before, result.swept.bytes);
        record(result, live_bytes);
        /* A thread that does not wait may have made its allocation before the cycle began. */
        pace(result, live_bytes, less(order.due_bytes, used_before));
    }
    hold_ballast();
    heap->barred = false;
    purge_after_growth(heap);
    atomic_store_explicit(&driver_in_demand, false, memory_order_relaxed);
    if (result.marking != MARKING_STOP && order.cause != CAUSE_REQUEST)
        huge_pages_restore(heap, &driver_in_demand);
}

/* The order travels in the argument itself, since its thread may not wait. */
static void run_packed_order(void *argument)
{
    uintptr_t packed = (uintptr_t)argument;
    run_cycle((struct order){packed & 3, packed >> 2 & 3, packed >> 4});
}

static bool start_cycle(enum cause cause, size_t request_bytes)
{
    if (pauses || instance.options.mode == MODE_OFF)
        return false;
    enum marking marking = instance.collector.audit ? MARKING_STOP : choose_marking(cause);
    size_t due_bytes = request_bytes ? heap_used_bytes(&instance.heap) + request_bytes : 0;
    struct job job = {
        .run = run_packed_order,
        .argument = (void *)(cause | marking << 2 | due_bytes << 4),
        .waits = marking == MARKING_STOP || cause == CAUSE_REQUEST,
        .queues = cause != CAUSE_GROWTH,
        /* Never twice in a row, or a program that forks all the time would never be collected. */
        .cancellable = marking != MARKING_STOP && cause == CAUSE_GROWTH && !last.cancelled,
    };
    uint64_t began_ns = os_now_ns();
    bool started = driver_run(&job);
    if (started && marking == MARKING_STOP && cause != CAUSE_REQUEST)
        statistics_add_stall(&instance.collector.statistics, os_now_ns() - began_ns);
    return started;
}

static bool assist(void)
{
    /* A handler must not find the marker's locks held, and a stop need not wait for one. */
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    bool helped = cycle_assist(&instance.collector, ASSIST_BYTES);
    thread_wipe_dead_frames();
    os_swap_signal_mask(mask);
    return helped;
}

/* The further the heap outgrows the trigger, the more each allocation gives to the cycle: first
 * some marking, then time as well. Each piece is short, so that no one stall is long. Help comes
 * early, since what is allocated beside the marker costs page faults and a second scan. */
static void keep_pace(size_t beyond_bytes, size_t request_bytes)
{
    size_t slack = pacer_slack_bytes(&instance.pacer);
    atomic_store_explicit(&driver_in_demand, true, memory_order_relaxed);
    bool braking = instance.collector.braking;
    if ((beyond_bytes < slack / 8 && !braking) || !runtime_is_own_process())
        return;
    uint64_t began_ns = os_now_ns();
    bool helped = assist();
    size_t pauses_due = max_size(beyond_bytes / slack * (1 + request_bytes / (64 * KIB)), braking);
    if (pauses_due)
        driver_await(began_ns + min_size(pauses_due, 256) * THROTTLE_NS);
    if (helped || pauses_due)
        statistics_add_stall(&instance.collector.statistics, os_now_ns() - began_ns);
}

void schedule_when_due(size_t request_bytes)
{
    size_t used = heap_used_bytes(&instance.heap);
    if (request_bytes / CHUNK_BYTES >= instance.heap.most_chunks)
        return;
    if (driver_is_busy())
        keep_pace(less(used, instance.pacer.trigger_bytes), request_bytes);
    else
        start_cycle(CAUSE_GROWTH, request_bytes);
    if (used + request_bytes >= instance.pacer.ceiling_bytes && driver_is_busy() &&
        runtime_is_own_process()) {
        uint64_t began_ns = os_now_ns();
        driver_await(began_ns + LONGEST_WAIT_NS);
        statistics_add_stall(&instance.collector.statistics, os_now_ns() - began_ns);
    }
}

void schedule_when_shrunk(void)
{
    static struct lock lock;
    static uint64_t since_ns;
    static size_t peak_bytes;
    static THREAD_LOCAL uint8_t calls;
    if (++calls || instance.options.mode == MODE_OFF || !instance.pid || !lock_try(&lock))
        return;
    uint64_t now_ns = os_now_ns();
    size_t footprint = heap_footprint_bytes(&instance.heap);
    if (!since_ns)
        since_ns = now_ns;
    peak_bytes = max_size(peak_bytes, footprint);
    if (now_ns - since_ns > SHRUNK_FOR_NS && !driver_is_busy()) {
        pacer_follow_down(&instance.pacer, peak_bytes);
        since_ns = peak_bytes = 0;
    }
    lock_release(&lock);
}

void schedule_collect(void)
{
    start_cycle(CAUSE_REQUEST, 0);
}

void schedule_last_resort(void)
{
    if (!instance.collector.audit)
        start_cycle(CAUSE_REQUEST, 0);
}

void schedule_stress(void)
{
    start_cycle(CAUSE_STRESS, 0);
}

void schedule_await_growth(void)
{
    while (instance.heap.barred && driver_is_busy())
        driver_await(os_now_ns() + THROTTLE_NS);
    /* The child of a fork in a signal handler can inherit the bar without the cycle. */
    if (!driver_is_busy())
        instance.heap.barred = false;
}

void schedule_await_empty_spans(void)
{
    struct heap *heap = &instance.heap;
    if (heap_is_pinned(heap) && runtime_is_own_process() &&
        arenas_empty_bytes(heap) > heap_footprint_bytes(heap) / 8)
        driver_await(os_now_ns() + LONGEST_WAIT_NS);
}

void schedule_pause(void)
{
    pauses++;
    driver_exclude();
    runtime_allow_cycles();
}

void schedule_resume(void)
{
    unsigned count = pauses;
    while (count && !atomic_compare_exchange_weak(&pauses, &count, count - 1))
        continue;
}

void schedule_start(void)
{
    size_t limit = instance.options.limit_bytes ? instance.options.limit_bytes : SIZE_MAX;
    if (instance.options.mode == MODE_OFF)
        return;
    pacer_update(&instance.pacer, (struct cycle_outcome){.headroom_bytes = limit});
    hold_ballast();
}
