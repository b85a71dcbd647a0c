/* Which parts of a file's code have been patched, where the kernel does not say.
 *
 * gVisor itself patches the C library. Machine code is full of bytes that look like pointers into
 * the heap, and one of them would keep all that a queue loses, so only what differs from the file
 * is read. */
#pragma once

#include "scan/memory/memory.h"

/* Visits those parts of the range, with a word on either side. The buffer is a read's, and free
 * during a visit. False, with nothing visited, if the mapping is no such code or has no file. */
bool patched_each(const struct memory *memory, const struct mapping *mapping, struct range range,
                  uint8_t *buffer, range_fn *visit, void *argument);
