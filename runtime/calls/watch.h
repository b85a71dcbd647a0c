/* Telling a stop's interruption of a system call from the program's own.
 *
 * A wrapper watches its call. The stop handler notes that it cut the call short, and the wrapper
 * then makes it again. Every handler of the program is entered through watch_note_signal(), which
 * ends the watch, so the call returns as that signal would have made it. The test of the watch and
 * the retry are one step as far as signals can tell, so no wake-up is lost between them.
 *
 * The state is a thread-local word that points nowhere, so leaving by longjmp does no harm. */
#pragma once

#include "base/arch_calls.h"

#include <time.h>

enum {
    WATCH_OPEN = 1,      /* no signal of the program has ended the call */
    WATCH_CUT = 2,       /* a stop came as a system call returned */
    WATCH_CUT_AGAIN = 4, /* the same, since the last retry began */
    WATCH_DOUBTFUL = 8,  /* a handler ran, which may have left the call by longjmp */
    WATCH_SIGNAL_SHIFT = 8,
};

/* Written by its thread and by that thread's signal handlers. */
struct watch {
    _Atomic uint32_t state;
    /* What the call blocks while it waits, and what of that a stop has blocked until its end. */
    _Atomic uint64_t waiting_mask, added_mask;
    /* Stands for the context whose call a stop set back to its start. */
    _Atomic uintptr_t set_back;
    /* For a retry through libc, which has no guard: the end of the watch zeroes it. */
    struct timespec deadline;
};

extern THREAD_LOCAL struct watch watch;

static inline uint32_t watch_state(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&watch.state, memory_order_relaxed);
}

static inline void watch_set_state(uint32_t state)
{
    atomic_store_explicit(&watch.state, state, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline bool watch_is_open(void)
{
    return watch_state() & WATCH_OPEN;
}

/* Whether a stop, and no signal of the program, came since this was last asked. */
bool watch_take_cut(void);

/* After a call was interrupted: counts it as cut if a cycle, but no stop, may be to blame. */
void watch_note_stray_interruption(void);

/* Opens the watch again if the signal that ended it has SA_RESTART. */
bool watch_reopen_if_restarting(void);

/* For stop_hooks.interrupted. It may change the context, and keeps errno. */
void watch_note_stop(ucontext_t *context);

/* Runs before each handler of the program. Keeps errno. */
void watch_note_signal(int signal, ucontext_t *context);
