/*
 * What `check`, `leaks` and `top` learn from one or more snapshots. It outlives them, and every
 * output format is written from it. Set the first fields, add the snapshots, then finish.
 *
 * [never-falsely-clean]  A process that could not be examined in full adds a reason to
 *                        `incomplete`, and none of its blocks is called lost.
 */
#pragma once

#include "report/analysis/baseline.h"
#include "report/analysis/conduct.h"
#include "report/analysis/profile.h"
#include "report/analysis/retention.h"
#include "report/analysis/suppressions.h"
#include "report/analysis/tests.h"
#include "report/service/timeline.h"

struct examined {
    struct process process;
    struct amount lost; /* before the baseline */
    struct amount reachable;
    struct retention retention; /* its `top` is null unless wanted */
};

/* A process under `check` that has no part in the totals. */
struct unchecked {
    uint64_t pid;
    const char *program;
    const char *test;  /* or null */
    const char *cause; /* such as "was killed by signal 6 (Aborted)" */
    bool excused;      /* the flags say that it does not count */
};

struct findings {
    bool want_lost;
    bool want_live;
    bool want_retention;
    struct suppressions suppressions;

    const char *program; /* the name of what `check` ran, or null for the other commands */
    uint64_t pid;        /* its process, or the one that was asked */
    int wait_status;

    ARRAY(struct examined) processes;
    ARRAY(struct unchecked) unchecked;
    ARRAY(const char *) incomplete;
    ARRAY(const char *) unseen; /* as a service's */
    bool inexact;               /* sizes are those of slots, and stale words may hide leaks */
    bool recorded; /* from records: `live` has what was allocated, and there is no retention */
    struct retention merged; /* of several processes, after findings_finish */
    timeline_list timelines;
    struct profile lost;
    struct profile live;
    struct tests tests;
    struct conduct conduct;
    struct amount direct;
    struct amount indirect;
    struct amount reclaimed;
    struct amount suppressed;
    struct amount known;
    struct amount reachable;
    struct amount unreachable; /* still allocated, whether suppressed or not */

    /* Of the baseline, which must outlast these. Only a complete check finds any stale. */
    ARRAY(const struct baseline_entry *) stale;
    ARRAY(const struct baseline_entry *) rebuilt;
};

bool findings_add(struct findings *findings, struct snapshot *snapshot, struct failure *failure);
void findings_add_gap(struct findings *findings, const char *reason);
void findings_add_unchecked(struct findings *findings, struct unchecked unchecked);

void findings_finish(struct findings *findings, struct baseline *baseline);
void findings_free(struct findings *findings);

/* The top of the one retention tree, or of all of them merged. */
const struct row *findings_holders(const struct findings *findings);

/* Such as "jq (pid 12)". */
const char *findings_process_label(const struct process *process);

/* That for one process, or such as "3 processes". */
const char *findings_subject(const struct findings *findings);

/* The first process that has any of the group, and how many others do. */
const char *findings_group_processes(const struct findings *findings, const struct group *group);

/* One sentence: the process, its test and the cause. */
const char *findings_unchecked_label(const struct unchecked *unchecked);
