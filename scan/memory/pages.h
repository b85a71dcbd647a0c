/* Which pages of a mapping can hold something that the program wrote.
 *
 * Reading any other would cost time and make it resident. The page tables say, where /proc lets us
 * at them. Residence says too, but only of memory with no disk behind it. Where neither can, a
 * small mapping is read blind, and a large one fails the cycle. */
#pragma once

#include "scan/memory/memory.h"
#include "scan/memory/pagemap.h"

/* The range is whole pages of the mapping. With a null mapping it is any private memory.
 * PAGES_PRESENT promises that a run is in memory, so that a load faults only if it is protected. */
void pages_each_touched(struct memory *memory, const struct mapping *mapping, struct range range,
                        page_run_fn *visit, void *argument);

/* Counts bytes that are read with no proof of being touched. False, and the cycle has failed, once
 * there are too many. */
bool pages_may_read_blind(struct memory *memory, size_t bytes);

/* The pages that no other process maps, as far as /proc tells. After a fork, those that this
 * process has written are among them, unless it has shared them anew. */
void pages_each_unshared(const struct memory *memory, struct range range, range_fn *visit,
                         void *argument);

/* With a pagemap: those pages of a shared mapping that are in this process's own page tables. */
void pages_each_mapped(struct memory *memory, struct range range, page_run_fn *visit,
                       void *argument);
