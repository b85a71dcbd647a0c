/* The unit tests of the command, and what they share. */
#pragma once

#include <check.h>

#include "report/analysis/findings.h"
#include "tests/report/sketch.h"

TCase *graph_tests(void);
TCase *leak_tests(void);
TCase *reader_tests(void);
TCase *suppression_tests(void);

/* Both finish the sketch, and assert that it can be read. */
void read_sketch(struct sketch *sketch, struct snapshot *snapshot, struct graph *graph);
void add_sketch(struct sketch *sketch, struct findings *findings);
