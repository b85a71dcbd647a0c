/*
 * The leaks that a project already knows of. Each entry excuses one place in the source. Two leaks
 * in one function share a fingerprint, so it is listed once for each, and a third is new.
 */
#pragma once

#include "report/analysis/outline.h"
#include "report/analysis/profile.h"

enum match { MATCH_NONE, MATCH_EXACT, MATCH_REBUILT };

struct baseline_entry {
    const char *fingerprint;
    struct outline outline;
    uint64_t block_bytes;         /* on average */
    ARRAY(const char *) programs; /* that have the leak, in order; none if that is not recorded */
    enum match match;             /* after baseline_apply */
};

/* All zero is empty. */
struct baseline {
    ARRAY(struct baseline_entry) entries;
};

/* Marks as `known` the groups that the baseline lists. */
void baseline_apply(struct baseline *baseline, struct profile *lost);

/* Whether `program`, which may be null, was expected to have the leak and did not. */
bool baseline_is_stale(const struct baseline_entry *entry, const char *program);

/* Lists every group, known or not. `program` may be null. */
struct baseline baseline_of(const struct profile *lost, const char *program);

/* Adds what `baseline` lacks of `more`, and frees that. */
void baseline_merge(struct baseline *baseline, struct baseline *more);

void baseline_free(struct baseline *baseline);
