#include "runtime/fork.h"

#include "base/glibc.h"
#include "runtime/channel.h"
#include "runtime/check.h"
#include "runtime/driver.h"
#include "runtime/idle.h"
#include "runtime/instance.h"
#include "runtime/next.h"
#include "runtime/pulse.h"
#include "runtime/spare.h"
#include "runtime/thread.h"
#include "scan/threads/glibc_threads.h"
#include "scan/unwind/guard.h"

static THREAD_LOCAL bool forks_own_process, holds_stream_list;
/* Those under way in signal handlers that interrupted the holder of a lock of ours. */
static THREAD_LOCAL unsigned unprepared_forks;

static void after_fork_in_parent(void)
{
    collector_unlock(&instance.collector);
    driver_allow();
}

static void after_fork_in_child(void)
{
    caches_after_fork(&instance.heap, thread_cache);
    collector_unlock(&instance.collector);
    unwind_guard_after_fork_in_child();
    /* A job that outlasted our patience has left its state behind, and this child does without. */
    if (!forks_own_process || driver_is_busy())
        return;
    instance.pid = os_pid();
    instance.collector.statistics = (struct statistics){0};
    instance.collector.assist_lock = (struct lock){0};
    glibc_threads_after_fork();
    driver_after_fork();
    idle_after_fork_in_child();
    channel_after_fork_in_child();
    check_after_fork_in_child();
    pulse_after_fork_in_child();
    driver_allow();
}

bool runtime_before_bare_fork(void)
{
    if (!driver_exclude())
        return false;
    channel_hang_up();
    if (lock_is_held_here())
        return false;
    forks_own_process = true;
    /* Another thread's handler may be sitting on a lock, and waiting for this one. */
    return collector_lock(&instance.collector, os_now_ns() + SECOND_NS);
}

void runtime_after_bare_fork(bool prepared, bool in_child)
{
    if (in_child)
        spare_after_fork(&instance.heap);
    if (!prepared)
        driver_allow();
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
    if ((holds_stream_list = !glibc_is_single_threaded()))
        _IO_list_lock();
    forks_own_process = instance_is_own_process();
    driver_exclude();
    collector_lock(&instance.collector, OS_NO_DEADLINE);
}

static bool finish_unprepared_fork(void)
{
    if (!unprepared_forks)
        return false;
    unprepared_forks--;
    driver_allow();
    return true;
}

static void finish_fork_in_child(void)
{
    spare_after_fork(&instance.heap);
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

void fork_register_handlers(void)
{
    static _Atomic bool registered;
    if (!atomic_exchange(&registered, true) && instance_has_heap())
        NEXT(__register_atfork)
    (prepare_for_fork, finish_fork_in_parent, finish_fork_in_child, NULL);
}
