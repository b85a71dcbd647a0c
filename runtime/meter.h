/* Counting the bytes that a thread allocates, freed or not, for sampling and for stress=. The fast
 * path only counts down, and comes here when the countdown runs out. */
#pragma once

#include "collector/heap/cache.h"
#include "inspect/notes.h"

/* For each slow allocation, before it is served. A countdown below zero has had these bytes taken
 * off already. The site is 0 unless the new block is a sample. */
struct sample meter_charge(struct cache *cache, size_t bytes);

/* Sends the calling thread's next allocation down the slow path. */
void meter_run_out_next(void);
