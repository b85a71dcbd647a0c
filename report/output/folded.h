/* Folded stacks, as flamegraph.pl and speedscope read them: `root;caller;leaf BYTES`. */
#pragma once

#include <stdio.h>

#include "report/analysis/profile.h"

void folded_write(FILE *stream, const struct profile *profile);
