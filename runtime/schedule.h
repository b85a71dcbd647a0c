/* When cycles run, by which method, and what follows from each. */
#pragma once

#include "runtime/instance.h"

/* From the constructor. */
void schedule_start(void);

void schedule_when_due(size_t request_bytes);
void schedule_when_shrunk(void);

/* Before each slow allocation: starts a cycle that is due, or helps one that has fallen behind. */
static inline void schedule_poll(size_t request_bytes)
{
    size_t used = heap_used_bytes(&instance.heap);
    size_t trigger = atomic_load_explicit(&instance.pacer.trigger_bytes, memory_order_relaxed);
    if (UNLIKELY(used + request_bytes >= trigger))
        schedule_when_due(request_bytes);
    else if (UNLIKELY(used + 2 * PACER_LEAST_GROWTH_BYTES < trigger / 4))
        schedule_when_shrunk();
}

/* A whole cycle, which the program asked for. */
void schedule_collect(void);
/* The same before an allocation fails. */
void schedule_last_resort(void);
/* Starts a cycle, once the one under way has ended. */
void schedule_stress(void);

/* Waits while a cycle bars the heap from growing. */
void schedule_await_growth(void);
/* Empty spans stay while a marker runs beside the program. Waits for it, if they hold much. */
void schedule_await_empty_spans(void);

void schedule_pause(void);
void schedule_resume(void);

/* Whether a clone could copy the whole heap within the memory limits. In a task. */
bool schedule_may_clone(void);
/* No clone from now on: the program would see it. */
void schedule_forbid_clones(void);
