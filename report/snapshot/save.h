/* Writes a snapshot out again with the names of its addresses, so that it needs no binaries. */
#pragma once

#include <stdio.h>

#include "report/snapshot/graph.h"

/* The graph must have its holders. Errors in writing are left on the stream. */
bool save_snapshot(const struct graph *graph, FILE *stream, struct failure *failure);
