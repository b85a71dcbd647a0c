/* Which pages of a mapping can hold something that the program wrote.
 *
 * Reading any other would cost time and make it resident. The page tables say, where /proc lets us
 * at them. Residence says too, but only of memory with no disk behind it. Where neither can, a
 * small mapping is read blind, and a large one fails the cycle. */
#pragma once

#include "scan/process.h"

/* Finds out what this process may ask now. */
void pages_open(struct process *process);
void pages_close(struct process *process);

/* At the end of a stop: fails the cycle if swapping began while residence was relied on. */
void pages_confirm(struct process *process);

/* `present` promises that the run is in memory, so that a load faults only if it is protected. */
typedef void touched_fn(void *argument, struct range run, bool present);

/* The range is whole pages of the mapping. With a null mapping it is any private memory. */
void pages_each_touched(struct process *process, const struct mapping *mapping, struct range range,
                        touched_fn *visit, void *argument);

/* Counts bytes that are read with no proof of being touched. False, and the cycle has failed, once
 * there are too many. */
bool pages_may_read_blind(struct process *process, size_t bytes);
