#include "gc/safepoint.h"

#include "gc/stock.h"
#include "runtime/driver.h"
#include "runtime/runtime.h"

#include <limits.h>

#define PATIENCE_NS (500 * MS_NS)
#define LOOK_EVERY_NS (2 * MS_NS)

enum { WANTED = 1 << 30, MOST_MISSES = 2 };

/* The number of threads at a safepoint. While it has WANTED, none of them leaves. */
static _Atomic uint32_t present;
static _Atomic unsigned misses;
static THREAD_LOCAL unsigned depth;
static THREAD_LOCAL bool counted;

void safepoint_enter(void)
{
    if (depth++ || !(counted = !GC_dont_gc))
        return;
    if (atomic_fetch_add(&present, 1) == WANTED)
        os_wake(&present, INT_MAX);
}

void safepoint_leave(void)
{
    if (--depth || !counted)
        return;
    for (;;) {
        uint32_t seen = present;
        if (seen & WANTED)
            os_wait(&present, seen, OS_NO_DEADLINE);
        else if (atomic_compare_exchange_weak(&present, &seen, seen - 1))
            return;
    }
}

bool safepoint_is_here(void)
{
    return depth;
}

/* A thread that excludes cycles is waiting for this one to end, in a fork or the like. */
static bool await_thread(struct world *world)
{
    uint64_t deadline_ns = os_now_ns() + PATIENCE_NS;
    while (present == WANTED && !driver_is_excluded() && !world_failure(world)) {
        uint64_t now_ns = os_now_ns();
        if (now_ns > deadline_ns)
            return false;
        stock_interrupt();
        os_wait(&present, WANTED, now_ns + LOOK_EVERY_NS);
    }
    return true;
}

void safepoint_stop(struct collector *collector)
{
    atomic_fetch_or(&present, WANTED);
    bool came = runtime_job_is_awaited() || await_thread(collector->world);
    misses = came ? 0 : misses + 1;
    if (!came || (collector_stop(collector) && GC_dont_gc))
        world_fail(collector->world, driver_cancelled);
    if (atomic_fetch_and(&present, ~(uint32_t)WANTED) != WANTED)
        os_wake(&present, INT_MAX);
}

bool safepoint_is_rare(void)
{
    return misses >= MOST_MISSES;
}

void safepoint_after_fork(void)
{
    present = depth && counted;
}
