/* Custom marking: the blocks of traced types, and the roots that the program lists itself.
 *
 * [traced-in-stops] The program's functions may read any memory, so they run only in a stop or in
 * the clone, and one at a time. What they read is not tracked either. So a block that is reached
 * beside the program is passed over, and each later stop traces all that are not white. */
#pragma once

#include "collector/collector.h"

/* The marker's `trace`. */
void traced_scan(void *collector, struct range block, struct tracegc_marker *marker);

/* In a stop or in the clone. */
void traced_add_roots(struct collector *collector);
