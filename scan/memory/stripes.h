/* Which private memory is untouched, under gVisor.
 *
 * It has no page tables to show, calls every page resident, and commits a page that is only read.
 * But it does say how much of each mapping is resident. So a sparse mapping is cut into stripes for
 * a moment, by turning PROT_EXEC over on every other one, and those that hold something are cut
 * again. Whatever is not found untouched is read. */
#pragma once

#include "scan/memory/memory.h"

/* Before the mappings are loaded, since it takes memory. False if there is none. */
bool stripes_prepare(struct memory *memory);

/* While frozen, after a detailed load: fills `untouched`. The process has written the page at
 * `known`, so figures that say otherwise are not believed. */
void stripes_survey(struct memory *memory, uintptr_t known);

/* The parts of the range that were not found untouched. */
void stripes_each_touched(const struct memory *memory, struct range range, range_fn *visit,
                          void *argument);
