/* Charging the garbage of each cycle to the sites that allocated it.
 *
 * How much was lost in each size class is counted exactly. The samples only say how a class is
 * shared among the sites. Whether it was lost directly is worked out for some of the cycles, and
 * the others are taken to be like them. */
#pragma once

#include "collector/collector.h"
#include "inspect/sites.h"

/* Between marking and sweeping, once no block will be spared any more. */
void losses_record(struct collector *collector);

/* What was reclaimed without having been sampled. In a job, before the sites' totals are read. */
void losses_unsampled(struct loss losses[LOSS_KIND_COUNT]);
