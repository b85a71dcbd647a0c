/* The roots of the real process: registers, what the kernel holds, and every mapping.
 *
 * Globals, thread-local storage, pthread keys and the program's own arenas need no code of their
 * own: all memory is a root, unless it is the heap, ours, or a dead part of a stack. */
#pragma once

#include "scan/process.h"

void roots_each(struct world *world, enum root_scope scope, root_fn *visit, void *argument);
bool roots_each_fragile(struct world *world, range_fn *visit, void *argument);
