/* What each site has allocated, and what it held when the heap was at its peak. Only for a check
 * that asks, since every allocation and every free then takes inspect_lock. */
#pragma once

#include "format/snapshot_encoder.h"
#include "inspect/sites.h"

void heap_profile_add(site_id site, size_t bytes);
void heap_profile_remove(site_id site, size_t bytes);

/* The child counts its own blocks alone. */
void heap_profile_after_fork(void);

/* In a job of the driver's. */
void heap_profile_describe(struct snapshot_encoder *encoder);
