/* Running one job at a time on the collector: a cycle, or a look at the heap.
 *
 * A job runs in a task with no descriptors, so that nothing it opens shows. Where no task can be
 * started, it runs on the caller, on a stack of ours and with every signal blocked. */
#pragma once

#include "base/world.h"

struct job {
    /* The world's failure is clear, unless the job must not stop the world at all. */
    void (*run)(void *argument);
    void *argument;
    /* The caller waits for the end. It is then not signalled, and is seen as it was at this call,
     * unless it must take a signal of the program's meanwhile. */
    bool waits;
    bool keeps_caller; /* so it takes none: the job studies it, or writes to its stack */
    /* If another job is running, or cycles are excluded, wait for a turn. Not in a signal handler.
     */
    bool queues;
    /* driver_exclude() may fail the world with driver_cancelled, sooner than wait. */
    bool cancellable;
};

extern __attribute__((visibility("hidden"))) const char driver_cancelled[];

/* False if the job did not get its turn. Safe in a signal handler, and keeps errno. */
bool driver_run(const struct job *job);

/* From exclude to allow, no job runs. One that does not end in time is abandoned, and reclaims
 * nothing more. False if it did nothing, as in a process that is not our own.
 */
bool driver_exclude(void);
void driver_allow(void);
bool driver_is_excluded(void);

bool driver_is_busy(void);
/* Whether a job may have had any thread block its signals, then or later. */
bool driver_was_busy_since(uint64_t time_ns);
/* Returns when the job under way has ended, or at the deadline. */
void driver_await(uint64_t deadline_ns);

/* Set while someone waits for the job under way, which should then drop whatever can wait. */
extern __attribute__((visibility("hidden"))) _Atomic bool driver_in_demand;

/* In the child of a fork that excluded cycles. */
void driver_after_fork(void);
