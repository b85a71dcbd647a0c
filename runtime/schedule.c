#include "runtime/schedule.h"

#include "base/print.h"
#include "collector/cycle.h"
#include "collector/heap/arena.h"
#include "collector/heap/huge_pages.h"
#include "collector/heap/purge.h"
#include "collector/rescan.h"
#include "collector/scout.h"
#include "runtime/driver.h"
#include "runtime/idle.h"
#include "runtime/instance.h"
#include "runtime/pulse.h"
#include "runtime/spare.h"
#include "runtime/thread.h"
#include "scan/memory/memory_limit.h"

#define ASSIST_BYTES (256 * KIB)
#define LONGEST_WAIT_NS SECOND_NS

static struct heap *const heap = &instance.heap;
static struct statistics *const statistics = &instance.collector.statistics;

struct schedule_client schedule_client;

static _Atomic unsigned pauses;
static _Atomic bool clones_forbidden, was_cancelled;

bool schedule_may_clone(void)
{
    return !clones_forbidden && task_has_own_descriptors() &&
           method_clone_fits(pacing_situation(CAUSE_REQUEST), memory_available_bytes());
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
}

/* It travels in a job's argument itself, since its thread may not wait. */
union order {
    struct {
        uintptr_t cause : 2, marking : 2, waits : 1;
        uintptr_t due_bytes : 59; /* what the heap will use after the allocation that started it */
    };
    void *argument;
};

/* A scout serves no finalizer or weak link, and would read the shelf back. Nor has it a cycle's
 * ways around a failure, or a lack of address space. */
static bool may_scout(union order order)
{
    const struct collector *collector = &instance.collector;
    return order.cause == CAUSE_GROWTH && order.marking != MARKING_STOP &&
           instance.options.marking == MARKING_AUTO && !schedule_client.after_cycle &&
           !collector->has_links && !collector->finalizers.count && !heap_shelved_bytes(heap) &&
           !statistics->skip_reason && !purge_address_space_is_limited();
}

static struct cycle_result scout_or_collect(union order order, struct cycle_plan plan)
{
    size_t tolerated_bytes = may_scout(order) ? pace_tolerated_bytes(pacing_get()) : 0;
    if (tolerated_bytes) {
        pacing_set_scouting(true);
        struct cycle_result result =
            scout_run(&instance.collector, plan.concurrent_threads, tolerated_bytes);
        pacing_set_scouting(false);
        if (result.scouted)
            return result;
        /* What it read ahead is too old for a cycle that reclaims. */
        process_end(&instance.process);
        instance.process.read_ahead_bytes = 0;
    }
    return cycle_run(&instance.collector, plan);
}

static void run_cycle(void *argument)
{
    union order order = {.argument = argument};
    if (pauses || instance.options.mode == MODE_OFF)
        return;
    uint64_t began_ns = os_now_ns();
    bool borrows = order.marking == MARKING_STOP || order.cause == CAUSE_REQUEST;
    if (borrows)
        spare_lend(heap);
    size_t used_before = heap_used_bytes(heap);
    struct cycle_plan plan =
        method_plan(pacing_situation(order.cause), order.marking,
                    order.marking != MARKING_STOP && schedule_may_clone(), os_cpu_count());
    if (instance.collector.shelf)
        plan.shelving = pacing_plan_shelving(order.cause, used_before);
    size_t shelved_before = heap_shelved_bytes(heap);
    instance.collector.awaited = order.waits && order.cause != CAUSE_REQUEST;
    instance.process.reads_ahead = true;
    struct cycle_result result = scout_or_collect(order, plan);
    size_t given_bytes = idle_empty_caches();
    instance.collector.awaited = false;
    was_cancelled = result.failure == driver_cancelled;
    if (!was_cancelled) {
        /* What was allocated once marking had begun counts towards the next cycle. */
        used_before = max_size(used_before, size_beyond(result.judged_bytes, shelved_before));
        size_t live_bytes =
            size_beyond(used_before + shelved_before,
                        result.swept.bytes + given_bytes + heap_shelved_bytes(heap));
        if (!plan.shelving.skips_marking)
            record(result, live_bytes);
        /* A thread that does not wait may have made its allocation before the cycle began. */
        struct cycle_outcome outcome =
            pacing_measure(&result, live_bytes, size_beyond(order.due_bytes, used_before));
        struct pace pace = pace_after_cycle(pacing_get(), outcome);
        /* The new pace lets the program run on, and it could take all the room that is left. */
        if (!borrows)
            spare_hold(heap, pace.growth_bytes);
        pacing_set(schedule_client.after_cycle ? schedule_client.after_cycle(&result, outcome, pace)
                                               : pace);
        pulse_after_cycle(&result, began_ns);
    }
    /* The helpers' stacks came out of the spare too. */
    process_end(&instance.process);
    spare_hold(heap, pacing_get().growth_bytes);
    purge_after_growth(heap);
    atomic_store_explicit(&driver_in_demand, false, memory_order_relaxed);
    if (!result.scouted && result.marking != MARKING_STOP && order.cause != CAUSE_REQUEST)
        huge_pages_restore(heap, &driver_in_demand);
}

static void start_cycle(enum cause cause, size_t request_bytes)
{
    if (pauses || instance.options.mode == MODE_OFF)
        return;
    enum marking marking = method_choose(pacing_situation(cause));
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
        .cancellable = !waits && cause == CAUSE_GROWTH && !was_cancelled,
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

    if (driver_is_busy())
        help_cycle(pacing_help(used, request_bytes));
    else
        start_cycle(CAUSE_GROWTH, request_bytes);
    if (pace_must_wait(pacing_get(), used, request_bytes) && driver_is_busy() &&
        instance_is_own_process()) {
        uint64_t began_ns = os_now_ns();
        driver_await(began_ns + LONGEST_WAIT_NS);
        statistics_add_stall(statistics, os_now_ns() - began_ns);
    }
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
    struct situation situation = pacing_situation(CAUSE_REQUEST);
    situation.single_threaded = false;
    run_cycle((union order){{CAUSE_REQUEST, method_choose(situation), false, 0}}.argument);
    return was_cancelled ? driver_cancelled : NULL;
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
