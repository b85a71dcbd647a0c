/* The roots of the real process: registers, what the kernel holds, and every mapping.
 *
 * Globals, thread-local storage, pthread keys and the program's own arenas need no code of their
 * own: all memory is a root, unless it is the heap, ours, or a dead part of a stack. */
#pragma once

#include "base/stopped.h"
#include "scan/memory/memory.h"

/* In a stop or in the clone. With ROOTS_WRITTEN it lists all, less the tracked pages that are
 * clean. */
void roots_each(struct memory *memory, const struct stopped_world *stopped, enum root_scope scope,
                root_fn *visit, void *argument);
