/* Stopping the program's threads.
 *
 * The stop signal is glibc's SIGSETXID, which libc lets no program block, handle or wait for. Ours
 * are queued (SI_QUEUE); glibc's own (SI_TKILL) are passed on to its handler. A thread parks in
 * the handler with every signal blocked. One stop runs at a time. */
#pragma once

#include "base/array.h"
#include "base/world.h"

#include <signal.h>
#include <ucontext.h>

enum {
    STOP_SIGNAL = 33,
    STOP_ALTERNATE_STACK_BYTES = 8 << 10, /* the least that holds a signal frame and our handler */
};

struct stopped_thread {
    uintptr_t thread_pointer;
    int tid;
    bool by_signal; /* if not, it asked for the stop at a call, and only callee-saved registers
                       count */
    const ucontext_t *context;
};

struct stopped_world {
    ARRAY_OF(struct stopped_thread) threads;
    bool proc_usable; /* /proc is mounted, and is of this PID namespace */
};

/* Each hook runs in the handler, on the program's stack, with every signal blocked. */
struct stop_hooks {
    /* Last thing before the handler returns from any signal that is not glibc's. */
    void (*interrupted)(ucontext_t *context);
    /* A queued signal that is not a stop: someone knocks. */
    void (*knocked)(const siginfo_t *info);
};

void stop_set_hooks(const struct stop_hooks *hooks);

/* Puts our handler in place. glibc replaces it once, as it creates its first thread. */
bool stop_install_handler(void);

/* Our handler runs on a thread's alternate stack, as Go requires. After this, which is for a
 * program that has too small a one, it is installed not to. Returns whether that is news. */
bool stop_shun_alternate_stacks(void);

/* Stops every thread but the tasks and the requester, which may be NULL. The requester is the
 * caller, or waits for it with every signal blocked. Where this fails, no thread stays stopped. */
reason stop_world(struct stopped_world *world, const struct stopped_thread *requester);
void stop_resume(struct stopped_world *world);

/* Before a thread that blocked every signal for a stop goes back to this mask. The kernel would
 * have given a signal for the process to the main thread, so this lets that one resume first. */
void stop_yield_to_main_thread(uint64_t mask);

/* Runs body() on a stopped thread, which has the program's descriptor table, and waits for it. It
 * gets a roomy stack. The last thread is the cheapest to wake. One call at a time. False if it
 * could not be run. */
bool stop_run_on_thread(const struct stopped_world *world, size_t index, void (*body)(void *),
                        void *argument);

/* What a requester does while it waits: sleeps until *word != expected, and runs those bodies. */
void stop_requester_wait(const _Atomic uint32_t *word, uint32_t expected);
/* Call after changing the word that a requester waits on. */
void stop_requester_wake(void);
