/*
 * Runs a program under `check` and passes on the snapshots of it and its descendants, as
 * format/channel_protocol.h lays down. Signals sent to us go to the program meanwhile.
 */
#pragma once

#include "report/analysis/findings.h"

/* Answers a process that is waiting in __lsan_do_recoverable_leak_check: has it lost anything? */
typedef bool watch_question_fn(void *context, struct snapshot *snapshot);

struct watch_plan {
    char **program;
    uint64_t linger_seconds; /* how long to wait for descendants once the program has ended */
    watch_question_fn *question;
    void *context;
};

/* Returns the program's wait status. The environment must be ready: see launch_prepare. */
int watch_program(const struct watch_plan *plan, struct findings *findings);
