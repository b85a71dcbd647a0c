/* Which parts of the threads' stacks are roots.
 *
 * Words below the stack pointer are dead, unless the thread is running a coroutine whose stack is
 * nested in its own. So they are passed over only where libunwind walks from the stopped frame to
 * the thread's entry without leaving that stack. In any doubt the whole stack is a root. */
#pragma once

#include "base/stopped.h"
#include "scan/memory/mappings.h"

/* With a tid the part is that thread's live stack. With 0 it is dead, and no root. */
typedef void stack_part_fn(void *argument, struct range part, int tid);

/* In a stop or in the clone. A part may be empty. */
void stacks_each_part(const struct stopped_world *stopped, const struct mappings *mappings,
                      stack_part_fn *visit, void *argument);
