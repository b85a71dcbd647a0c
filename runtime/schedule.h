/* Running cycles: it starts what the policy decides as a job of the driver's, has the program help
 * or wait, and records what came of it. */
#pragma once

#include "runtime/pacing.h"

/* How a language's runtime has its say. Either may be NULL. Set them before the runtime starts. */
struct schedule_client {
    /* On the thread that is about to start a cycle: its method, or MARKING_AUTO for no cycle. */
    enum marking (*before_cycle)(enum cause cause, enum marking chosen);
    /* In the job, unless it was cancelled: the pace from now on. */
    struct pace (*after_cycle)(const struct cycle_result *result, struct cycle_outcome outcome,
                               struct pace proposed);
};
extern __attribute__((visibility("hidden"))) struct schedule_client schedule_client;

void schedule_when_due(size_t request_bytes);

/* Before each slow allocation: starts a cycle that is due, or helps one that has fallen behind. */
static inline void schedule_poll(size_t used_bytes, size_t request_bytes)
{
    size_t trigger = atomic_load_explicit(&pacing_trigger_bytes, memory_order_relaxed);
    if (UNLIKELY(used_bytes + request_bytes >= trigger))
        schedule_when_due(request_bytes);
    else if (UNLIKELY(used_bytes + 2 * PACE_LEAST_GROWTH_BYTES < trigger / 4))
        pacing_follow_down();
}

/* A whole cycle, which the caller waits for. */
void schedule_collect(void);
/* The same from within a job. Returns NULL, or why none was tried. */
reason schedule_collect_in_job(void);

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
