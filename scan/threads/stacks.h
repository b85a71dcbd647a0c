/* Which parts of the threads' stacks are roots.
 *
 * Words below the stack pointer are dead, unless the thread is running a coroutine whose stack is
 * nested in its own. So they are passed over only where libunwind walks from the stopped frame to
 * the thread's entry without leaving that stack. In any doubt the whole stack is a root. */
#pragma once

#include "scan/process.h"

/* Adds the dead and the live parts to process->claims. In a stop or in the clone. */
void stacks_claim(struct process *process);

/* Any other memory that is no root. */
void stacks_add_claim(struct process *process, struct range range, int tid);
