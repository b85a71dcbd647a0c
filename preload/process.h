/* What the wrappers of the calls that change the process as a whole have in common. */
#pragma once

#include "base/arch.h"
#include "runtime/runtime.h"
#include "scan/threads/stop.h"

#include <sys/single_threaded.h>

static inline void process_end_exclusion(const char *unused)
{
    (void)unused;
    runtime_allow_cycles();
}

/* Evaluates the call while no cycle runs. Cancellation ends that too. */
#define WITHOUT_CYCLES(call) \
    ({ \
        runtime_exclude_cycles(); \
        __attribute__((cleanup(process_end_exclusion), unused)) char exclusion = 0; \
        call; \
    })

/* Evaluates a call in which glibc may create its first thread, and so replace our handler. It does
 * that, and clears the flag, even if it then fails to start the thread. */
#define MAY_START_THREAD(call) \
    ({ \
        bool was_alone = __libc_single_threaded; \
        int call_result = (call); \
        if (was_alone && !__libc_single_threaded) \
            stop_install_handler(); \
        call_result; \
    })

/* Around any exec. The second runs only if it failed, and keeps errno. */
void process_before_exec(const char *path, struct arch_sigaction *saved);
void process_after_exec(const struct arch_sigaction *saved);

/* Before any wait for children, with its options. */
void process_before_wait(int options);

/* Before a thread unshares these CLONE_ flags, or starts another without them. */
void process_before_unshare(uint64_t flags);

/* Whether a clone with these flags is a fork, whose child goes on with a copy of the heap. */
bool process_clone_forks(uint64_t flags);
/* Whether its child is a process that runs beside us in our memory. */
bool process_clone_shares(uint64_t flags);
