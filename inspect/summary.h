/* The stacks that matter most, in a bounded space and with no look at the heap: those in the
 * audit's evidence, those that lost most, and those that hold most. */
#pragma once

#include "format/snapshot_encoder.h"

enum { SUMMARY_MOST_STACKS = 32 };

/* The evidence, and up to `most_stacks` of each other kind, with the modules that they run through.
 * Unless that is 0, call it in a job. */
void summary_describe(struct snapshot_encoder *encoder, size_t most_stacks);
