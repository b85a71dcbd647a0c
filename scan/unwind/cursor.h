/* One step at a time up a stack. [unwind-is-safe] of scan/unwind/unwind.h holds here too. */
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
