/* Finding the mappings without /proc, by bisection. Only in a stop: it maps the holes briefly. */
#pragma once

#include "scan/memory/mappings.h"

/* Every mapping comes out as MAPPING_UNKNOWN, joined with its neighbours. */
reason probe_mappings(struct mappings *mappings);
