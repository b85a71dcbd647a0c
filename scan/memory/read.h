/* The world's read(): visiting what the program wrote in a range, without ever faulting.
 *
 * In a stop, present private memory is visited in place. Everything else is copied by the kernel,
 * which fails where a load would fault. Protected memory is opened for as long as a copy takes,
 * which only a stop can hide, so while the program runs it is left for the next stop. */
#pragma once

#include "scan/memory/memory.h"

void read_range(struct memory *memory, struct range range, void *buffer, bytes_fn *visit,
                void *argument);
