#include "runtime/schedule.h"

#include "base/glibc.h"
#include "base/print.h"
#include "collector/cycle.h"
#include "collector/heap/arena.h"
#include "collector/heap/huge_pages.h"
#include "collector/heap/purge.h"
#include "collector/rescan.h"
#include "runtime/driver.h"
#include "runtime/idle.h"
#include "runtime/instance.h"
#include "runtime/pulse.h"
#include "runtime/spare.h"
#include "runtime/thread.h"
#include "scan/memory/memory_limit.h"

#define ASSIST_BYTES (256 * KIB)
/* Shared memory is not this process's alone, so it earns the heap less room than it costs time. */
#define POOL_DISCOUNT 16
#define LONGEST_WAIT_NS SECOND_NS
#define SHRUNK_FOR_NS (10 * SECOND_NS)

static struct heap *const heap = &instance.heap;
static struct statistics *const statistics = &instance.collector.statistics;

struct schedule_client schedule_client;

static _Atomic unsigned pauses;
static _Atomic bool clones_forbidden;

/* Written between cycles, and read by anyone as hints: each field is good by itself. */
_Atomic size_t schedule_trigger_bytes = SIZE_MAX;
static struct {
    _Atomic size_t growth_bytes, ceiling_bytes, scanned_bytes, pool_bytes;
    _Atomic size_t left_bytes, grown_bytes; /* by the last cycle, and since the last that marked */
    _Atomic uint64_t incremental_stop_ns;
    _Atomic bool fruitful, cancelled;
} last;

static struct pace current_pace(void)
{
    return (struct pace){schedule_trigger_bytes, last.growth_bytes, last.ceiling_bytes,
                         heap->reserve_bytes, last.fruitful};
}

static void set_pace(struct pace pace)
{
    last.growth_bytes = pace.growth_bytes;
    last.ceiling_bytes = pace.ceiling_bytes;
    last.fruitful = pace.fruitful;
    schedule_trigger_bytes = pace.trigger_bytes;
    heap->reserve_bytes = pace.reserve_bytes;
    heap->modes.leak_from_bytes = pace.trigger_bytes - pace.growth_bytes;
    heap->modes.cycles++;
    bool leaks = pace.fruitful && !heap->types.malloc_is_manual;
    heap->modes.scrubbing = instance_always_scrubs() ? SCRUB_ALWAYS
                            : leaks                  ? SCRUB_FOR_A_LEAK
                                                     : SCRUB_SPARINGLY;
}

static struct situation situation_for(enum cause cause)
{
    return (struct situation){
        .cause = cause,
        .wished = instance.collector.audit ? MARKING_STOP : instance.options.marking,
        .single_threaded = glibc_is_single_threaded(),
        .has_weak_links = instance.collector.has_links,
        .used_bytes = heap_used_bytes(heap),
        .footprint_bytes = heap_footprint_bytes(heap),
        .wished_limit_bytes = instance.options.limit_bytes,
        .skipped = statistics->skip_reason,
        .fruitful = last.fruitful,
        .scanned_bytes = last.scanned_bytes + last.pool_bytes,
        .incremental_stop_ns = last.incremental_stop_ns,
    };
}

/* The program may be allocating, so the footprint is read before the cgroup's usage, which errs on
 * the safe side. */
static struct headroom measure_headroom(size_t live_bytes)
{
    size_t came_back = size_beyond(heap_shelved_bytes(heap), statistics->on_shelf_bytes);
    size_t footprint = heap_footprint_bytes(heap) + came_back;
    struct memory_limit cgroup;
    if (!task_has_own_descriptors() || !memory_limit_read(&cgroup))
        cgroup = (struct memory_limit){0};
    return pace_headroom((struct memory_figures){live_bytes + came_back, footprint,
                                                 instance.options.limit_bytes, cgroup.limit_bytes,
                                                 cgroup.used_bytes});
}

bool schedule_may_clone(void)
{
    return !clones_forbidden && task_has_own_descriptors() &&
           method_clone_fits(situation_for(CAUSE_REQUEST), memory_available_bytes());
}

void schedule_forbid_clones(void)
{
    static _Atomic bool none_is_left;
    clones_forbidden = true;
    if (!none_is_left && driver_exclude()) {
        none_is_left = true;
        driver_allow();
    }
}

static void record(struct cycle_result result, size_t live_bytes)
{
    reason previous = atomic_exchange(&statistics->skip_reason, result.failure);
    bool logged = instance.options.stats || instance.options.log.length;
    if (result.failure) {
        statistics->skipped++;
        if (logged && result.failure != previous && !instance.options.log_cycles)
            print_event("cycle skipped: %s", result.failure);
        return;
    }
    statistics->marking = result.marking;
    statistics->live_bytes = live_bytes;
    statistics->reclaimed_bytes += result.swept.bytes;
    statistics->reclaimed_blocks += result.swept.blocks;
    statistics->cycles++;
    last.scanned_bytes = result.scanned_bytes;
    last.pool_bytes = instance.process.read_ahead_bytes;
    last.incremental_stop_ns =
        method_remembered_stop_ns(last.incremental_stop_ns, result.marking, result.longest_stop_ns);
}

/* It travels in a job's argument itself, since its thread may not wait. */
union order {
    struct {
        uintptr_t cause : 2, marking : 2, waits : 1;
        uintptr_t due_bytes : 59; /* what the heap will use after the allocation that started it */
    };
    void *argument;
};

static struct shelving_plan plan_shelving(enum cause cause, size_t used_bytes)
{
    last.grown_bytes += size_beyond(used_bytes, last.left_bytes);
    struct shelving_plan plan = {measure_headroom(used_bytes), instance.options.limit_bytes,
                                 .thorough = cause == CAUSE_REQUEST};
    if (instance.options.mode != MODE_SHELVE)
        return (struct shelving_plan){.headroom.bytes = SIZE_MAX, .thorough = true};
    plan.skips_marking =
        cause == CAUSE_GROWTH && plan.headroom.bytes < last.scanned_bytes &&
        shelving_skips_marking(last.fruitful, last.scanned_bytes, last.grown_bytes);
    last.grown_bytes = plan.skips_marking ? last.grown_bytes : 0;
    return plan;
}

static void run_cycle(void *argument)
{
    union order order = {.argument = argument};
    if (pauses || instance.options.mode == MODE_OFF)
        return;
    uint64_t began_ns = os_now_ns();
    if (order.marking == MARKING_STOP || order.cause == CAUSE_REQUEST)
        spare_lend(heap);
    size_t used_before = heap_used_bytes(heap);
    struct cycle_plan plan =
        method_plan(situation_for(order.cause), order.marking,
                    order.marking != MARKING_STOP && schedule_may_clone(), os_cpu_count());
    if (instance.collector.shelf)
        plan.shelving = plan_shelving(order.cause, used_before);
    size_t shelved_before = heap_shelved_bytes(heap);
    instance.collector.awaited = order.waits && order.cause != CAUSE_REQUEST;
    instance.process.reads_ahead = true;
    struct cycle_result result = cycle_run(&instance.collector, plan);
    size_t given_bytes = idle_empty_caches();
    instance.collector.awaited = false;
    last.cancelled = result.failure == driver_cancelled;
    if (!last.cancelled) {
        /* What was allocated during the cycle counts towards the next. */
        size_t live_bytes = last.left_bytes =
            size_beyond(used_before + shelved_before,
                        result.swept.bytes + given_bytes + heap_shelved_bytes(heap));
        if (!plan.shelving.skips_marking)
            record(result, live_bytes);
        struct cycle_outcome outcome = {
            /* A thread that does not wait may have made its allocation before the cycle began. */
            .used_bytes = live_bytes + size_beyond(order.due_bytes, used_before),
            .scanned_bytes =
                (result.marking && !result.failure ? result.scanned_bytes : live_bytes) +
                instance.process.read_ahead_bytes / POOL_DISCOUNT,
            .reclaimed_bytes = result.swept.bytes + result.shelvable_bytes,
            .headroom = measure_headroom(live_bytes),
        };
        struct pace pace = pace_after_cycle(current_pace(), outcome);
        set_pace(schedule_client.after_cycle ? schedule_client.after_cycle(&result, outcome, pace)
                                             : pace);
        pulse_after_cycle(&result, began_ns);
    }
    /* The helpers' stacks came out of the spare too. */
    process_end(&instance.process);
    spare_hold(heap, last.growth_bytes);
    purge_after_growth(heap);
    atomic_store_explicit(&driver_in_demand, false, memory_order_relaxed);
    if (result.marking != MARKING_STOP && order.cause != CAUSE_REQUEST)
        huge_pages_restore(heap, &driver_in_demand);
}

static void start_cycle(enum cause cause, size_t request_bytes)
{
    if (pauses || instance.options.mode == MODE_OFF)
        return;
    enum marking marking = method_choose(situation_for(cause));
    if (schedule_client.before_cycle && !(marking = schedule_client.before_cycle(cause, marking)))
        return;
    size_t due_bytes = request_bytes ? heap_used_bytes(heap) + request_bytes : 0;
    /* No thread waits for the disk, unless it may be the one that cannot be stopped. */
    bool writes =
        instance.options.mode == MODE_SHELVE && cause == CAUSE_GROWTH && !statistics->skip_reason;
    bool waits = (marking == MARKING_STOP && !writes) || cause == CAUSE_REQUEST;
    struct job job = {
        .run = run_cycle,
        .argument = (union order){{cause, marking, waits, due_bytes}}.argument,
        .waits = waits,
        .queues = cause != CAUSE_GROWTH,
        /* Never twice in a row, or a program that forks all the time would never be collected. */
        .cancellable = !waits && cause == CAUSE_GROWTH && !last.cancelled,
    };
    uint64_t began_ns = os_now_ns();
    if (driver_run(&job) && waits && cause != CAUSE_REQUEST)
        statistics_add_stall(statistics, os_now_ns() - began_ns);
}

static void help_cycle(struct help help)
{
    atomic_store_explicit(&driver_in_demand, true, memory_order_relaxed);
    if (!help.marks || !instance_is_own_process())
        return;
    uint64_t began_ns = os_now_ns();
    /* A handler must not find the marker's locks held, and a stop need not wait for one. */
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    bool helped = rescan_assist(&instance.collector, ASSIST_BYTES);
    thread_wipe_dead_frames();
    os_swap_signal_mask(mask);
    if (help.sleep_ns)
        driver_await(began_ns + help.sleep_ns);
    if (helped || help.sleep_ns)
        statistics_add_stall(statistics, os_now_ns() - began_ns);
}

void schedule_when_due(size_t request_bytes)
{
    size_t used = heap_used_bytes(heap);
    if (request_bytes / CHUNK_BYTES >= heap->most_chunks)
        return;
    /* No thread can help to read shared memory, so none is slowed down for it too soon. */
    struct pace lenient = current_pace();
    lenient.growth_bytes += last.pool_bytes / 4;
    if (driver_is_busy())
        help_cycle(pace_help(lenient, used, request_bytes, instance.collector.braking));
    else
        start_cycle(CAUSE_GROWTH, request_bytes);
    if (used + request_bytes >= last.ceiling_bytes && driver_is_busy() &&
        instance_is_own_process()) {
        uint64_t began_ns = os_now_ns();
        driver_await(began_ns + LONGEST_WAIT_NS);
        statistics_add_stall(statistics, os_now_ns() - began_ns);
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
    if (!since_ns)
        since_ns = now_ns;
    peak_bytes = max_size(peak_bytes, heap_footprint_bytes(heap));
    if (now_ns - since_ns > SHRUNK_FOR_NS && !driver_is_busy()) {
        set_pace(pace_after_shrinking(current_pace(), peak_bytes));
        since_ns = peak_bytes = 0;
    }
    lock_release(&lock);
}

void schedule_expect_scan(size_t bytes)
{
    last.pool_bytes = max_size(last.pool_bytes, bytes);
}

void schedule_collect(void)
{
    start_cycle(CAUSE_REQUEST, 0);
}

reason schedule_collect_in_job(void)
{
    if (pauses)
        return "the program has paused its cycles";
    if (instance.options.mode == MODE_OFF)
        return "it runs with mode=off";
    /* No thread of the program waits for this one. */
    struct situation situation = situation_for(CAUSE_REQUEST);
    situation.single_threaded = false;
    run_cycle((union order){{CAUSE_REQUEST, method_choose(situation), false, 0}}.argument);
    return last.cancelled ? driver_cancelled : NULL;
}

void schedule_repace(void)
{
    if (instance.options.mode == MODE_OFF) {
        set_pace((struct pace){.trigger_bytes = SIZE_MAX});
        return;
    }
    size_t used_bytes = heap_used_bytes(heap);
    set_pace(pace_after_cycle(current_pace(),
                              (struct cycle_outcome){used_bytes, last.scanned_bytes,
                                                     .headroom = measure_headroom(used_bytes)}));
    spare_hold(heap, last.growth_bytes);
}

void schedule_stress(void)
{
    start_cycle(CAUSE_STRESS, 0);
}

void schedule_await_growth(void)
{
    while (mode_of(&heap->modes.growth) == GROWTH_BARRED && driver_is_busy())
        driver_await(os_now_ns() + PACE_SLEEP_NS);
}

void schedule_await_empty_spans(void)
{
    if (heap_layout_is_held(heap) && instance_is_own_process() &&
        arenas_empty_bytes(heap) > heap_footprint_bytes(heap) / 8)
        driver_await(os_now_ns() + LONGEST_WAIT_NS);
}

void schedule_pause(void)
{
    pauses++;
    driver_exclude();
    driver_allow();
}

void schedule_resume(void)
{
    unsigned count = pauses;
    while (count && !atomic_compare_exchange_weak(&pauses, &count, count - 1))
        continue;
}

void schedule_start(void)
{
    if (instance.options.mode == MODE_OFF)
        return;
    set_pace(pace_after_cycle((struct pace){0},
                              (struct cycle_outcome){.headroom = measure_headroom(0)}));
    spare_hold(heap, last.growth_bytes);
}
