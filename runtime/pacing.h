/* The numbers that collector/policy/ decides by: what the last cycles measured, and the pace in
 * force. Jobs write them, and any thread may read them as hints. */
#pragma once

#include "collector/cycle.h"
#include "collector/policy/pace.h"

extern __attribute__((visibility("hidden"))) _Atomic size_t pacing_trigger_bytes;

struct pace pacing_get(void);
void pacing_set(struct pace pace);

/* As if a cycle had found nothing: at the start, and after the mode or the limit has changed. */
void pacing_restart(size_t used_bytes);

struct situation pacing_situation(enum cause cause);
struct shelving_plan pacing_plan_shelving(enum cause cause, size_t used_bytes);
void pacing_set_scouting(bool is_scouting);
struct help pacing_help(size_t used_bytes, size_t request_bytes);

/* After a cycle. `due_bytes` are those of an allocation that is still to be made. */
struct cycle_outcome pacing_measure(const struct cycle_result *result, size_t live_bytes,
                                    size_t due_bytes);

/* From slow allocations while the heap is far below its trigger. */
void pacing_follow_down(void);

/* The next cycle will have this much shared memory to read, so no thread should wait for it. */
void pacing_expect_scan(size_t bytes);
