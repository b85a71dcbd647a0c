/* The bytes in blocks from this interface, which the heap does not count apart from malloc()'s. A
 * stock counts as in use. */
#pragma once

#include "gc/interface.h"

void usage_add(size_t bytes);
/* Takes NULL too, and returns its argument. */
void *usage_add_block(void *block);
void usage_remove_freed(size_t bytes);
void usage_after_cycle(size_t reclaimed_bytes);

size_t usage_bytes(void);

/* The program has asked for a heap that is this much bigger. Nothing is mapped for that, but the
 * room counts as free from now on. */
void usage_promise(size_t more_bytes);
size_t usage_promised_bytes(void);
