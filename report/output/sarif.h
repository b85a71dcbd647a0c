/* SARIF 2.1.0, for code scanning: one result for each leaking stack, bad free or open descriptor.
 */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

/* Paths are relative to the repository that the working folder is in, or else to that folder. */
void sarif_write(FILE *stream, const struct findings *findings);
