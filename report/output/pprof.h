/* pprof's gzipped protocol buffer, with the symbols in it, so that pprof needs no binaries. */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

/* The sample types are lost_objects and lost_space, or else inuse_objects and inuse_space. */
void pprof_write(FILE *stream, const struct findings *findings, bool lost);
