/* What the program's system calls mean to the collector: some hand the kernel a pointer, some
 * install a seccomp filter, some must not meet a cycle. libc's function for a call and syscall()
 * both come through effects_make(), so each call has one path. */
#pragma once

#include "base/arch.h"
#include "base/glibc.h"
#include "runtime/calls/call.h"
#include "runtime/runtime.h"
#include "scan/threads/stop.h"

/* Passes the call to the definition that we hide. A failure is -1 and errno, as in libc. */
typedef long attempt_fn(const struct system_call *call);

/* Attempts the call, perhaps with other arguments, and returns what the program is to see. */
long effects_make(struct system_call *call, attempt_fn *attempt, bool from_libc);

/* Before any clone. Says what the child is: a fork goes on with a copy of the heap, and a sharer is
 * a process that runs beside us in our memory. */
enum clone_kind { CLONE_IS_FORK, CLONE_IS_SHARER, CLONE_IS_OTHER };
enum clone_kind effects_before_clone(uint64_t flags);

static inline void effects_end_exclusion(const char *unused)
{
    (void)unused;
    runtime_allow_cycles();
}

/* Evaluates the call while no cycle runs. Cancellation ends that too. */
#define WITHOUT_CYCLES(call) \
    ({ \
        runtime_exclude_cycles(); \
        __attribute__((cleanup(effects_end_exclusion), unused)) char exclusion = 0; \
        call; \
    })

/* Evaluates a call in which glibc may create its first thread, and so replace our handler. It does
 * that, and clears the flag, even if it then fails to start the thread. */
#define MAY_START_THREAD(call) \
    ({ \
        bool was_alone = glibc_is_single_threaded(); \
        int call_result = (call); \
        if (was_alone && !glibc_is_single_threaded()) \
            stop_install_handler(); \
        call_result; \
    })
