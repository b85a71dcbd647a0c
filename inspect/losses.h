/* Charging the garbage of each cycle to the sites that allocated it.
 *
 * A block is lost indirectly if another lost block leads to it, and one block of each lost cycle is
 * left as its head. Telling which means reading all the garbage, so it is done within a small share
 * of the time. In between, each site's blocks are shared out as they were when it was last done. */
#pragma once

#include "collector/collector.h"
#include "inspect/sites.h"

/* Between marking and sweeping, once no block will be spared any more. */
void losses_record(struct collector *collector);

/* What was reclaimed without having been sampled. In a job, before the sites' totals are read. */
void losses_unsampled(const struct statistics *statistics, struct loss losses[LOSS_KIND_COUNT]);
