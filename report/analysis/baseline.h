/*
 * The leaks that a project already knows of. docs/formats.md describes the file.
 *
 * A fingerprint covers function names only, so it survives a rebuild and moved lines. Two leaks in
 * one function therefore share one, and the file lists it once for each: a third is new.
 */
#pragma once

#include <stdio.h>

#include "report/analysis/profile.h"

/* All zero is empty. */
struct baseline {
    struct table fingerprints;
};

const char *baseline_fingerprint(const struct stack *stack);

/* Call baseline_free whatever the result. */
bool baseline_parse(struct baseline *baseline, const char *text, struct failure *failure);
void baseline_free(struct baseline *baseline);

/* Marks as `known` the groups that the baseline lists. */
void baseline_apply(struct baseline *baseline, struct profile *lost);

/* Lists every group, known or not, in an order that does not depend on the run. */
void baseline_write(const struct profile *lost, FILE *stream);
