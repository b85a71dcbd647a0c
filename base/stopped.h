/* The program's threads during a stop, as scan/threads/ shows them to whoever looks for roots. */
#pragma once

#include "base/array.h"

#include <ucontext.h>

struct stopped_thread {
    uintptr_t thread_pointer;
    int tid;
    bool by_signal; /* if not, it asked for the stop in a call: only callee-saved registers count */
    const ucontext_t *context;
};

struct stopped_world {
    ARRAY_OF(struct stopped_thread) threads;
    int pid;          /* the program's, also in the clone */
    bool proc_usable; /* /proc is mounted, and is of this PID namespace */
    /* Runs body() on a stopped thread, which has the program's descriptor table, and waits for it.
     * It gets a roomy stack. The last thread is the cheapest to wake. One call at a time. False if
     * it could not be run. */
    bool (*run_on)(const struct stopped_world *, size_t index, void (*body)(void *),
                   void *argument);
};

/* NULL if there is none. */
static inline const struct stopped_thread *stopped_thread_with(const struct stopped_world *stopped,
                                                               int tid)
{
    for (size_t i = 0; tid && i < stopped->threads.count; i++)
        if (stopped->threads.items[i].tid == tid)
            return &stopped->threads.items[i];
    return NULL;
}
