/* Shared mappings whose pages may be on disk, where residence proves nothing. */
#pragma once

#include "scan/memory/memory.h"

/* In a stop: whether the program can have stored anything through the mapping. */
bool shared_file_was_writable(const struct mapping *mapping);

/* Visits a part of the mapping by reading its file, holes left out, so that none of it becomes
 * resident in the program. False if the file cannot be opened. */
bool shared_file_read(struct memory *memory, const struct mapping *mapping, struct range part,
                      void *buffer, bytes_fn *visit, void *argument);
