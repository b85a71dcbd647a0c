/* What is said when the program passes the allocator something that is not a block. */
#pragma once

#include "collector/heap/heap.h"

/* The address is not the start of a block. Returns only if it lies outside our heap. */
void misuse_unless_foreign(uintptr_t address, const char *function);

/* Evidence for the audit. The block is condemned no longer. */
void misuse_of_condemned(const struct slot *slot, const char *function, const void *caller);
