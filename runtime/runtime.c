#include "runtime/runtime.h"

#include "base/print.h"
#include "inspect/losses.h"
#include "inspect/notes.h"
#include "runtime/calls/hook.h"
#include "runtime/channel.h"
#include "runtime/check.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/next.h"
#include "runtime/schedule.h"
#include "runtime/thread.h"
#include "scan/threads/glibc_threads.h"
#include "scan/unwind/guard.h"

#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* glibc exports these, and declares them in no header. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*function)(void *), void *module);
void _IO_list_lock(void);
void _IO_list_unlock(void);
EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *module);

bool runtime_is_own_process(void)
{
    /* Where a seccomp filter refuses getpid(), every cycle is skipped, and that must be counted. */
    int pid = os_pid();
    return instance.pid && (pid == instance.pid || pid < 0);
}

/* Fork */

static THREAD_LOCAL bool forks_own_process, holds_stream_list;
/* Those under way in signal handlers that interrupted the holder of a lock of ours. */
static THREAD_LOCAL unsigned unprepared_forks;

static void before_fork(void)
{
    forks_own_process = runtime_is_own_process();
    driver_exclude();
    collector_lock(&instance.collector, OS_NO_DEADLINE);
}

static void after_fork_in_parent(void)
{
    collector_unlock(&instance.collector);
    runtime_allow_cycles();
}

static void after_fork_in_child(void)
{
    caches_after_fork(&instance.heap, thread_cache);
    collector_unlock(&instance.collector);
    unwind_guard_after_fork_in_child();
    if (!forks_own_process)
        return;
    instance.pid = os_pid();
    instance.collector.statistics = (struct statistics){0};
    instance.collector.assist_lock = (struct lock){0};
    glibc_threads_after_fork();
    driver_after_fork();
    channel_after_fork_in_child();
    check_after_fork_in_child();
    runtime_allow_cycles();
}

bool runtime_before_bare_fork(void)
{
    if (!runtime_is_own_process())
        return false;
    runtime_exclude_cycles();
    if (lock_is_held_here())
        return false;
    forks_own_process = true;
    /* Another thread's handler may be sitting on a lock, and waiting for this one. */
    return collector_lock(&instance.collector, os_now_ns() + SECOND_NS);
}

void runtime_after_bare_fork(bool prepared, bool in_child)
{
    if (!prepared)
        runtime_allow_cycles();
    else if (in_child)
        after_fork_in_child();
    else
        after_fork_in_parent();
}

/* A thread may hold the list of streams while it waits for one that is allocating. So that lock
 * comes before ours, as it comes before those of glibc's allocator. The child gets a new one. */
static void prepare_for_fork(void)
{
    if (lock_is_held_here()) {
        unprepared_forks++;
        driver_exclude();
        return;
    }
    if ((holds_stream_list = !__libc_single_threaded))
        _IO_list_lock();
    before_fork();
}

static bool finish_unprepared_fork(void)
{
    if (!unprepared_forks)
        return false;
    unprepared_forks--;
    runtime_allow_cycles();
    return true;
}

static void finish_fork_in_child(void)
{
    if (!finish_unprepared_fork())
        after_fork_in_child();
}

static void finish_fork_in_parent(void)
{
    if (finish_unprepared_fork())
        return;
    after_fork_in_parent();
    if (holds_stream_list)
        _IO_list_unlock();
}

/* Ours must be the first handlers, so that everyone else's run outside our locks. */
static void register_fork_handlers(void)
{
    static _Atomic bool registered;
    if (!atomic_exchange(&registered, true) && instance_has_heap())
        NEXT(__register_atfork)
    (prepare_for_fork, finish_fork_in_parent, finish_fork_in_child, NULL);
}

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *module)
{
    register_fork_handlers();
    return NEXT(__register_atfork)(prepare, parent, child, module);
}

/* Exit */

static void print_statistics(void)
{
    const struct statistics *statistics = &instance.collector.statistics;
    enum marking marking = statistics->marking;
    print_line("cycles=%lu skipped=%lu reclaimed_bytes=%lu marking=%s reclaimed_blocks=%lu "
               "live_bytes=%lu longest_stall_us=%lu",
               (uint64_t)statistics->cycles, (uint64_t)statistics->skipped,
               (uint64_t)statistics->reclaimed_bytes,
               options_marking_name(marking == MARKING_AUTO ? MARKING_STOP : marking),
               (uint64_t)statistics->reclaimed_blocks, (uint64_t)statistics->live_bytes,
               statistics->longest_stall_ns / US_NS);
}

static void finish(void *unused)
{
    (void)unused;
    static _Atomic int finished_pid;
    check_at_exit();
    bool has_work = instance.options.stats || instance.collector.audit || driver_is_busy();
    if (!has_work || !runtime_is_own_process() ||
        atomic_exchange(&finished_pid, instance.pid) == instance.pid)
        return;
    /* The last look for writes. */
    if (instance.audit.list.count && !lock_is_held_here())
        schedule_collect();
    /* A clone would be left for someone else to reap. */
    runtime_exclude_cycles();
    if (instance.collector.audit)
        audit_print_verdict(&instance.audit, instance.collector.statistics.cycles);
    if (instance.options.stats)
        print_statistics();
    runtime_allow_cycles();
}

EXPORT void _exit(int status)
{
    finish(NULL);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Start */

static void each_heap_range(range_fn *visit, void *argument)
{
    heap_each_mapped(&instance.heap, visit, argument);
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    if (!instance_has_heap())
        return;
    struct heap *heap = &instance.heap;
    struct range reach = {heap->base, heap->base + heap->most_chunks * CHUNK_BYTES};
    process_init(&instance.process, reach, each_heap_range);
    instance.collector.world = &instance.process.world;
    instance.collector.extra_locks[0] = &notes_lock;
    instance.collector.before_sweep = losses_record;
    instance.collector.verify = instance.options.verify;
    instance.collector.audit = instance.options.mode == MODE_AUDIT ? &instance.audit : NULL;

    stop_set_hooks(
        &(struct stop_hooks){.interrupted = calls_interrupted, .knocked = channel_knocked});
    if (stop_install_handler()) {
        /* A mask survives exec, and only a raw system call could have blocked this one. */
        uint64_t stop_signal = (uint64_t)1 << (STOP_SIGNAL - 1);
        os_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &stop_signal, NULL, sizeof stop_signal);
    }
    register_fork_handlers();
    /* With no module, and before libc registers the destructors, so that this runs after them. */
    __cxa_atexit(finish, NULL, NULL);
    __cxa_at_quick_exit(finish, NULL);
    instance.pid = os_pid();
    schedule_start();
    check_start();
    errno = saved_errno;
}
