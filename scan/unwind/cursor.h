/* Walking the stack of a stopped thread with libunwind.
 *
 * [unwind-is-safe] A walk never faults, allocates, opens a descriptor or waits for a lock, whatever
 * the stack and the unwind data hold, and wherever the other threads were stopped. So it may run in
 * a stop, in a task and in the clone. It needs 2 KiB of stack. */
#pragma once

#include "base/stopped.h"
#include "scan/unwind/arch.h"
#include "scan/unwind/rules.h"

struct unwind_cursor {
    uintptr_t pc, sp, fp;
    uintptr_t link;   /* the return address, where a register holds it, or 0 */
    bool interrupted; /* pc is the next instruction, not a return address */
    /* Where the last step read pc and fp, or 0 if it did not. */
    uintptr_t pc_source, fp_source;
    /* These two only save time. Start them at zero, or at what is known. */
    struct range readable;
    const struct module *module;
};

struct unwind_cursor unwind_cursor_of(const struct stopped_thread *thread);

/* The rule for the cursor's frame, or NULL. */
const struct unwind_rule *unwind_cursor_rule(struct unwind_cursor *cursor);

/* Moves to the caller. False if there is none, or it cannot be found. */
bool unwind_cursor_step(struct unwind_cursor *cursor, const struct unwind_rule *rule);

/* Visits the frames, innermost first and across signal frames, until visit() returns false. `sp` is
 * the lowest address of the frame. `pc` is a return address, or in a frame that a signal
 * interrupted, the next instruction. Returns whether the walk ended at an outermost frame. */
bool unwind_walk(const struct stopped_thread *thread,
                 bool (*visit)(void *argument, uintptr_t pc, uintptr_t sp), void *argument);
