/* How to get from a frame to its caller's, for each place in the code.
 *
 * libunwind works a rule out once, from the function's unwind data. After that it is found without
 * a lock or a system call. Places are told apart by their module, so none outlives a dlclose(). */
#pragma once

#include "scan/unwind/arch.h"
#include "scan/unwind/modules.h"

/* Where the caller's stack pointer comes from. */
enum unwind_base {
    UNWIND_UNKNOWN,
    UNWIND_OUTERMOST, /* the frame has no caller */
    UNWIND_SIGNAL,    /* the kernel's signal frame holds the registers */
    UNWIND_FROM_SP,   /* sp + base_offset */
    UNWIND_FROM_FP,   /* fp + base_offset */
    UNWIND_SAVED,     /* the word at fp + base_offset, in a frame that realigns the stack */
};

/* Where the caller's value of a register is. */
enum unwind_place {
    UNWIND_LOST,
    UNWIND_IN_REGISTER,
    UNWIND_AT_BASE, /* at an offset from the caller's stack pointer */
    UNWIND_AT_FP,   /* at an offset from fp */
};

struct unwind_rule {
    uintptr_t address;           /* of any byte of an instruction */
    const struct module *module; /* or NULL, as for generated code */
    uint32_t id;                 /* not 0 */
    struct range function;       /* the code that the same unwind data covers, if any does */
    int32_t base_offset, return_offset, fp_offset;
    /* From the base to where the frame saves each of unwind_preserved[], or 0 if it does not. */
    int32_t saved_offsets[COUNT_OF(unwind_preserved)];
    uint8_t base;                   /* enum unwind_base */
    uint8_t return_place, fp_place; /* enum unwind_place */
};

/* NULL when memory is exhausted or libunwind is busy. */
const struct unwind_rule *unwind_rules_find(const struct module *module, uintptr_t address);
const struct unwind_rule *unwind_rules_by_id(uint32_t id);
