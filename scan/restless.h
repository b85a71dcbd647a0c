/* What may change even in a stop, and so must not be given other pages there. */
#pragma once

#include "base/stopped.h"
#include "scan/memory/memory.h"

/* As each_restless() in base/world.h. */
reason restless_each(const struct memory *memory, const struct stopped_world *stopped,
                     range_fn *visit, void *argument);
