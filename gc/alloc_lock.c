#include "gc/alloc_lock.h"

#include <pthread.h>

#define NAP_NS (20 * US_NS)

/* A thread that wakes the lock's next holder tends to lose its CPU to it, so a stop would find it
 * just there. Guile cannot bear that: it moves a stack under the lock, and stores the new stack
 * pointer only afterwards. So a stop lets these threads return first. */
static _Atomic unsigned waking_threads;

static void await_waking_threads(uint64_t deadline_ns)
{
    while (waking_threads && os_now_ns() < deadline_ns)
        os_sleep(NAP_NS);
}

static void forget_waking_threads(void)
{
    waking_threads = 0;
}

void alloc_lock_start(struct collector *collector)
{
    collector->before_stop = await_waking_threads;
    pthread_atfork(NULL, NULL, forget_waking_threads);
}

/* Every stop takes this lock first. It is left out of the thread's count, by which malloc() knows
 * that it has interrupted the allocator. */
EXPORT void GC_alloc_lock(void)
{
    lock_acquire(&gc_collector()->roots_lock);
    lock_count(-1);
}

EXPORT void GC_alloc_unlock(void)
{
    struct lock *lock = &gc_collector()->roots_lock;
    bool wakes = lock_is_awaited(lock);
    if (wakes)
        waking_threads++;
    lock_count(1);
    lock_release(lock);
    if (wakes)
        waking_threads--;
}

EXPORT void *GC_call_with_alloc_lock(void *(*function)(void *), void *argument)
{
    GC_alloc_lock();
    void *result = function(argument);
    GC_alloc_unlock();
    return result;
}
