/* Running cycles: it gathers the numbers for collector/policy/, starts what that decides as a job
 * of the driver's, and records what came of it. */
#pragma once

#include "collector/cycle.h"
#include "collector/policy/pace.h"

#include <stdatomic.h>

/* How a language's runtime has its say. Either may be NULL. Set them before schedule_start(). */
struct schedule_client {
    /* On the thread that is about to start a cycle: its method, or MARKING_AUTO for no cycle. */
    enum marking (*before_cycle)(enum cause cause, enum marking chosen);
    /* In the job, unless it was cancelled: the pace from now on. */
    struct pace (*after_cycle)(const struct cycle_result *result, struct cycle_outcome outcome,
                               struct pace proposed);
};
extern __attribute__((visibility("hidden"))) struct schedule_client schedule_client;

/* From the constructor. */
void schedule_start(void);

/* The trigger of the pace in force. */
extern __attribute__((visibility("hidden"))) _Atomic size_t schedule_trigger_bytes;
void schedule_when_due(size_t request_bytes);
void schedule_when_shrunk(void);

/* Before each slow allocation: starts a cycle that is due, or helps one that has fallen behind. */
static inline void schedule_poll(size_t used_bytes, size_t request_bytes)
{
    size_t trigger = atomic_load_explicit(&schedule_trigger_bytes, memory_order_relaxed);
    if (UNLIKELY(used_bytes + request_bytes >= trigger))
        schedule_when_due(request_bytes);
    else if (UNLIKELY(used_bytes + 2 * PACE_LEAST_GROWTH_BYTES < trigger / 4))
        schedule_when_shrunk();
}

/* A whole cycle, which the caller waits for. */
void schedule_collect(void);
/* The same from within a job. Returns NULL, or why none was tried. */
reason schedule_collect_in_job(void);
/* In a job, after the mode or the limit has changed. */
void schedule_repace(void);
/* Starts a cycle, once the one under way has ended. */
void schedule_stress(void);

/* Waits out [growth-barred]. */
void schedule_await_growth(void);
/* Waits out [layout-held], if the empty spans that it keeps hold much. */
void schedule_await_empty_spans(void);

void schedule_pause(void);
void schedule_resume(void);

/* Whether a clone could copy the whole heap within the memory limits. In a task. */
bool schedule_may_clone(void);
/* No clone from now on: the program would see it. */
void schedule_forbid_clones(void);

/* The next cycle will have this much shared memory to read, so no thread should wait for it. */
void schedule_expect_scan(size_t bytes);
