/*
 * What `check`, `leaks` and `top` learn from one or more snapshots. It outlives them, and every
 * output format is written from it. Set the first fields, add the snapshots, then finish.
 *
 * [never-falsely-clean]  A process that could not be examined in full adds a reason to
 *                        `incomplete`, and none of its blocks is called lost.
 */
#pragma once

#include "report/analysis/baseline.h"
#include "report/analysis/profile.h"
#include "report/analysis/retention.h"
#include "report/analysis/suppressions.h"

struct examined {
    struct process process;
    struct amount lost; /* before the baseline */
    struct amount reachable;
    struct retention retention; /* its `top` is null unless wanted */
};

struct findings {
    bool want_lost;
    bool want_live;
    bool want_retention;
    struct suppressions suppressions;

    ARRAY(struct examined) processes;
    ARRAY(const char *) incomplete;
    bool inexact; /* sizes are those of slots, and stale words may hide leaks */
    struct profile lost;
    struct profile live;
    struct amount direct;
    struct amount indirect;
    struct amount reclaimed;
    struct amount suppressed;
    struct amount known;
    struct amount reachable;
    struct amount unreachable; /* still allocated, whether suppressed or not */
};

bool findings_add(struct findings *findings, struct snapshot *snapshot, struct failure *failure);
void findings_add_gap(struct findings *findings, const char *reason);

void findings_finish(struct findings *findings, struct baseline *baseline);
void findings_free(struct findings *findings);

/* Such as "jq (pid 12)". */
const char *findings_process_label(const struct process *process);
