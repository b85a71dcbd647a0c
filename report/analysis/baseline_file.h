/* A baseline as text. docs/formats.md describes it. */
#pragma once

#include <stdio.h>

#include "report/analysis/baseline.h"

/* Into an empty baseline. Call baseline_free whatever the result. */
bool baseline_file_parse(struct baseline *baseline, const char *text, struct failure *failure);

/* Sorts the entries, into an order that does not depend on the run. */
void baseline_file_write(struct baseline *baseline, FILE *stream);
