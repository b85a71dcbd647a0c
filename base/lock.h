/* A mutex that spins briefly and then sleeps. All zero is unlocked. Its holder releases it. */
#pragma once

#include "base/os.h"

enum { LOCK_FREE, LOCK_HELD, LOCK_AWAITED };

struct lock {
    _Atomic uint32_t state;
};

/* Counts a lock from just before it is taken until just after it is released. */
extern THREAD_LOCAL volatile unsigned lock_held_count;

/* In a signal handler: whether the code that it interrupted may hold a lock. */
static inline bool lock_is_held_here(void)
{
    return lock_held_count;
}

static inline void lock_count(int change)
{
    atomic_signal_fence(memory_order_seq_cst);
    lock_held_count += (unsigned)change;
    atomic_signal_fence(memory_order_seq_cst);
}

/* False if the deadline passed first. */
bool lock_acquire_until(struct lock *lock, uint64_t deadline_ns);

static inline bool lock_try(struct lock *lock)
{
    uint32_t expected = LOCK_FREE;
    lock_count(1);
    if (LIKELY(atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD,
                                                       memory_order_acquire, memory_order_relaxed)))
        return true;
    lock_count(-1);
    return false;
}

static inline void lock_acquire(struct lock *lock)
{
    if (UNLIKELY(!lock_try(lock)))
        lock_acquire_until(lock, OS_NO_DEADLINE);
}

/* For its holder: whether releasing it now would wake a thread. */
static inline bool lock_is_awaited(const struct lock *lock)
{
    return atomic_load_explicit(&lock->state, memory_order_relaxed) == LOCK_AWAITED;
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_exchange_explicit(&lock->state, LOCK_FREE, memory_order_release) == LOCK_AWAITED)
        os_wake(&lock->state, 1);
    lock_count(-1);
}
