/* What the kernel holds for the program and will hand back: epoll data, the values of timers and
 * queued signals, and bytes on their way from one of the program's descriptors to another.
 * Nothing is consumed or changed. docs/sandboxes.md lists the kinds. */
#pragma once

#include "base/stopped.h"
#include "scan/memory/mappings.h"

/* In a stop, by a task with no descriptors or by the requester. Every root is a copy, of kind
 * ROOT_KERNEL, and is visited on the calling thread. It gives a reason where the kernel holds what
 * we cannot read, as in a busy io_uring. */
reason kernel_roots_each(const struct stopped_world *world, const struct mappings *mappings,
                         root_fn *visit, void *argument);
