#include "runtime/pacing.h"

#include "base/glibc.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/spare.h"
#include "scan/memory/memory_limit.h"

/* Shared memory is not this process's alone, so it earns the heap less room than it costs time. */
#define POOL_DISCOUNT 16
#define SHRUNK_FOR_NS (10 * SECOND_NS)

static struct heap *const heap = &instance.heap;
static struct statistics *const statistics = &instance.collector.statistics;

/* Written between cycles, and read by anyone as hints: each field is good by itself. */
_Atomic size_t pacing_trigger_bytes = SIZE_MAX;
static struct {
    _Atomic size_t growth_bytes, ceiling_bytes, scanned_bytes, pool_bytes;
    _Atomic size_t left_bytes, grown_bytes; /* by the last cycle, and since the last that marked */
    _Atomic uint64_t incremental_stop_ns;
    _Atomic bool fruitful;
} last;
static _Atomic bool scouting;

struct pace pacing_get(void)
{
    return (struct pace){pacing_trigger_bytes, last.growth_bytes, last.ceiling_bytes,
                         heap->reserve_bytes, last.fruitful};
}

void pacing_set(struct pace pace)
{
    last.growth_bytes = pace.growth_bytes;
    last.ceiling_bytes = pace.ceiling_bytes;
    last.fruitful = pace.fruitful;
    pacing_trigger_bytes = pace.trigger_bytes;
    heap->reserve_bytes = pace.reserve_bytes;
    heap->modes.leak_from_bytes = pace.trigger_bytes - pace.growth_bytes;
    heap->modes.cycles++;
    bool leaks = pace.fruitful && !heap->types.malloc_is_manual;
    heap->modes.scrubbing = instance_always_scrubs() ? SCRUB_ALWAYS
                            : leaks                  ? SCRUB_FOR_A_LEAK
                                                     : SCRUB_SPARINGLY;
}

struct situation pacing_situation(enum cause cause)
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

struct shelving_plan pacing_plan_shelving(enum cause cause, size_t used_bytes)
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

struct cycle_outcome pacing_measure(const struct cycle_result *result, size_t live_bytes,
                                    size_t due_bytes)
{
    bool marked = result->marking && !result->failure;
    last.left_bytes = live_bytes;
    if (marked) {
        last.scanned_bytes = result->scanned_bytes;
        last.pool_bytes = instance.process.read_ahead_bytes;
        if (!result->scouted)
            last.incremental_stop_ns = method_remembered_stop_ns(
                last.incremental_stop_ns, result->marking, result->longest_stop_ns);
    }
    return (struct cycle_outcome){
        .used_bytes = live_bytes + due_bytes,
        .scanned_bytes = (marked ? result->scanned_bytes : live_bytes) +
                         instance.process.read_ahead_bytes / POOL_DISCOUNT,
        .reclaimed_bytes = result->swept.bytes + result->shelvable_bytes,
        .headroom = measure_headroom(live_bytes),
    };
}

void pacing_set_scouting(bool is_scouting)
{
    scouting = is_scouting;
}

/* No thread is slowed down too soon for shared memory, which it cannot help to read, or for a
 * scout, which is likely to find nothing. */
struct help pacing_help(size_t used_bytes, size_t request_bytes)
{
    struct pace lenient = pacing_get();
    lenient.trigger_bytes += scouting ? lenient.growth_bytes / 2 : 0;
    lenient.growth_bytes += last.pool_bytes / 4;
    return pace_help(lenient, used_bytes, request_bytes, instance.collector.braking);
}

void pacing_restart(size_t used_bytes)
{
    if (instance.options.mode == MODE_OFF) {
        pacing_set((struct pace){.trigger_bytes = SIZE_MAX});
        return;
    }
    pacing_set(pace_after_cycle(pacing_get(),
                                (struct cycle_outcome){used_bytes, last.scanned_bytes,
                                                       .headroom = measure_headroom(used_bytes)}));
    spare_hold(heap, last.growth_bytes);
}

void pacing_follow_down(void)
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
        pacing_set(pace_after_shrinking(pacing_get(), peak_bytes));
        since_ns = peak_bytes = 0;
    }
    lock_release(&lock);
}

void pacing_expect_scan(size_t bytes)
{
    last.pool_bytes = max_size(last.pool_bytes, bytes);
}
