/*
 * Runs a program under `check` and passes on the snapshots of it and its descendants, as
 * format/channel_protocol.h lays down. Signals sent to us go to the program meanwhile.
 */
#pragma once

#include "report/analysis/findings.h"
#include "report/process/selection.h"

struct watch_plan {
    char **program;
    uint64_t linger_seconds; /* how long to wait for descendants once the program has ended */
    const struct selection *selection;
    uint32_t wishes; /* enum channel_wish bits */
    bool unpools;

    /* Answers a process that waits in __lsan_do_recoverable_leak_check: has it lost anything? */
    bool (*question)(void *context, struct snapshot *snapshot);
    /* Gets the last snapshot of each process that counts, once the findings have it. */
    void (*finished)(void *context, struct snapshot *snapshot);
    void *context;
};

/* The environment must be ready: see launch_prepare. */
void watch_program(const struct watch_plan *plan, struct findings *findings);
