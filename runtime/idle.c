#include "runtime/idle.h"

#include "base/arch_calls.h"
#include "collector/heap/arena.h"
#include "collector/heap/cache.h"
#include "collector/heap/purge.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "scan/sandbox/sandbox.h"
#include "scan/unwind/cursor.h"

#include <time.h>

#define SOME_CACHED_BYTES MIB
#define MUCH_CACHED_BYTES (4 * MIB)
#define MUCH_FREE_BYTES (16 * MIB)
#define QUIET_WITHIN_BYTES MIB

enum { SHORTEST_WAIT_S = 1, LONGEST_WAIT_S = 16, MANY_THREADS = 8 };

static struct heap *const heap = &instance.heap;

/* Belongs to whoever set `is_set`, and then to the job. */
static struct {
    _Atomic bool is_set;
    int id;
    bool exists, was_quiet;
    unsigned wait_s;
    size_t used_bytes, footprint_bytes; /* when it was set */
} timer;

/* A cache may be taken from under its thread, unless that is halfway through a fast path. The slow
 * ones say for themselves when they are, and make no system call otherwise. */
static bool is_clear_of_fast_paths(const struct stopped_thread *thread)
{
    enum { MOST_FRAMES = 256 };
    const struct module *library = modules_at((uintptr_t)&timer);
    struct unwind_cursor cursor = unwind_cursor_of(thread);
    cursor.interrupted &= !arch_call_is_under_way(thread->context);
    for (int frames = 0; thread->by_signal && frames < MOST_FRAMES; frames++) {
        const struct unwind_rule *rule = unwind_cursor_rule(&cursor);
        if (!rule || (cursor.interrupted && rule->module == library))
            return false;
        if (!unwind_cursor_step(&cursor, rule))
            return rule->base == UNWIND_OUTERMOST;
    }
    return false;
}

static bool may_take_from(int tid)
{
    const struct stopped_thread *thread = stopped_thread_with(&instance.process.stopped, tid);
    return !tid || (thread && is_clear_of_fast_paths(thread));
}

static size_t empty_caches(size_t least_bytes)
{
    size_t idle_bytes = caches_find_idle(heap);
    if (idle_bytes < least_bytes || !collector_stop(&instance.collector))
        return 0;
    taken_list slots = {0};
    caches_take_idle(heap, may_take_from, &slots);
    collector_resume(&instance.collector);
    size_t used_bytes = heap_used_bytes(heap);
    arena_give(heap, slots.items, slots.count);
    array_release(&slots);
    return min_size(idle_bytes, size_beyond(used_bytes, heap_used_bytes(heap)));
}

size_t idle_empty_caches(void)
{
    return empty_caches(MUCH_CACHED_BYTES);
}

static void set_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = STOP_SIGNAL};
    event.sigev_value.sival_ptr = &timer;
    timer.used_bytes = heap_used_bytes(heap);
    timer.footprint_bytes = heap_footprint_bytes(heap);
    timer.wait_s = (unsigned)min_size(max_size(2 * timer.wait_s, SHORTEST_WAIT_S), LONGEST_WAIT_S);

    /* A job has made this check already. */
    if (!task_is_self() && sandbox_check())
        return;
    if (!timer.exists)
        timer.exists = os_call(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer.id) == 0;
    if (timer.exists)
        os_call(SYS_timer_settime, timer.id, 0,
                &(struct itimerspec){.it_value.tv_sec = timer.wait_s});
}

static bool is_near(size_t a, size_t b)
{
    return a + QUIET_WITHIN_BYTES - b < 2 * QUIET_WITHIN_BYTES;
}

static void give_back(void *unused)
{
    (void)unused;
    bool quiet = is_near(heap_used_bytes(heap), timer.used_bytes) &&
                 is_near(heap_footprint_bytes(heap), timer.footprint_bytes);
    /* A cache shows as idle only at the second look. A few slots can hold many spans. */
    empty_caches(quiet ? SOME_CACHED_BYTES : MUCH_CACHED_BYTES);
    if (quiet) {
        arenas_trim(heap);
        purge_all(heap);
    }
    if (!is_near(heap_footprint_bytes(heap), timer.footprint_bytes) && quiet)
        timer.wait_s = 0;
    bool is_done = quiet && timer.was_quiet;
    timer.was_quiet = quiet && !is_done;
    if (is_done)
        timer.is_set = false;
    else
        set_timer();
}

bool idle_signalled(const siginfo_t *info)
{
    bool ours = info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer;
    if (!ours || !timer.is_set ||
        (!lock_is_held_here() && driver_run(&(struct job){.run = give_back})))
        return ours;
    if (driver_is_excluded())
        timer.is_set = false;
    else
        set_timer();
    return true;
}

void idle_poll(void)
{
    if (LIKELY(atomic_load_explicit(&timer.is_set, memory_order_relaxed)))
        return;
    size_t used = heap_used_bytes(heap);
    bool worth = heap->chunks.dirty * CHUNK_BYTES >= MUCH_FREE_BYTES ||
                 (heap->cache_count >= MANY_THREADS && used >= MUCH_FREE_BYTES);
    if (worth && instance.options.mode != MODE_OFF && instance_is_own_process() &&
        !driver_is_excluded() && !atomic_exchange(&timer.is_set, true))
        set_timer();
}

void idle_cancel(void)
{
    if (timer.is_set && timer.exists)
        os_call(SYS_timer_settime, timer.id, 0, &(struct itimerspec){0});
    timer.is_set = false;
}

void idle_after_fork_in_child(void)
{
    timer.is_set = timer.exists = false;
    timer.wait_s = 0;
}
