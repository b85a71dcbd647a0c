/* The lines that CTest counts as defects. It drives any checker as it would Valgrind, and knows
 * only that one's words. */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

void ctest_write_defects(FILE *stream, const struct findings *findings);
