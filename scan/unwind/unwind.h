/* Walking the stack of a stopped thread with libunwind.
 *
 * [unwind-is-safe] A walk never faults, allocates, opens a descriptor or waits for a lock, whatever
 * the stack and the unwind data hold, and wherever the other threads were stopped. So it may run in
 * a stop, in a task and in the clone. It needs 2 KiB of stack. */
#pragma once

#include "base/stopped.h"

/* Visits the frames, innermost first and across signal frames, until visit() returns false. `sp` is
 * the lowest address of the frame. `pc` is a return address, or in a frame that a signal
 * interrupted, the next instruction. Returns whether the walk ended at an outermost frame. */
bool unwind_walk(const struct stopped_thread *thread,
                 bool (*visit)(void *argument, uintptr_t pc, uintptr_t sp), void *argument);
