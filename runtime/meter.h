/* Counting the bytes that a thread allocates, freed or not, for sampling, stress= and the pulse.
 * The fast path only counts down, and comes here when the countdown runs out. */
#pragma once

#include "collector/heap/cache.h"
#include "inspect/samples.h"

/* For each slow allocation, before it is served. A countdown below zero has had these bytes taken
 * off already. The site is 0 unless the new block is a sample. */
struct sample meter_charge(struct cache *cache, size_t bytes);

/* While this is not 0, every block that the thread allocates is a slow one, and is kept. */
extern THREAD_LOCAL __attribute__((visibility("hidden"))) unsigned meter_keeps;
/* These nest. */
void meter_keep_blocks(bool keep);
