/* The pointers that a stopped thread has, but that no word of it holds just now. */
#pragma once

#include "base/stopped.h"
#include "scan/memory/memory.h"

/* In a stop: visits them as copies of kind ROOT_REGISTERS. */
void hidden_each(const struct memory *memory, const struct stopped_thread *thread, root_fn *visit,
                 void *argument);
