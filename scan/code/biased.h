/* Pointers that a compiler holds in pieces.
 *
 * For table[key - low] it may keep only table - low, and for two arrays one pointer and their
 * distance. The function must put the pieces together before it touches the block. So the rest of
 * its code says which sums of the frame's registers and slots are addresses. Each place in the code
 * is worked out once. */
#pragma once

#include "scan/code/decode.h"
#include "scan/unwind/rules.h"

struct live_frame {
    uintptr_t pc;
    bool interrupted; /* if not, it is in a call */
    const struct unwind_rule *rule;
    struct range slots;
    uintptr_t registers[CODE_GENERAL_REGISTERS];
};

/* Visits the addresses that the frame will form. */
void biased_each(const struct live_frame *frame, void (*visit)(void *argument, uintptr_t address),
                 void *argument);
