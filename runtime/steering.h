/* Steering, in mode=shelve: keeping the blocks that will be lost away from those that will live.
 *
 * Freed slots are reused and lost ones are not, so most spans fill with lost blocks by themselves.
 * That fails where a leak alternates with lasting blocks of its size. The samples then say which
 * stacks leak, and their blocks come from an arena of their own. To know the stack, every request
 * leaves the fast path, so this lasts only while it pays. */
#pragma once

#include "collector/collector.h"
#include "collector/heap/block.h"

extern __attribute__((visibility("hidden"))) _Atomic bool steering_is_on;

/* Between marking and shelving. */
void steering_reconsider(struct collector *collector);

/* While it is on: a block in the arena for leaks, or NULL if the request does not belong there. */
void *steering_allocate(struct request request);
