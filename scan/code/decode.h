/* Machine code, as a few kinds of step that are the same on every CPU.
 *
 * Only what moves data or computes an address is modelled. Any other instruction yields just the
 * address that it touches. A wrong step can only make a wrong guess at a pointer: nothing is run.
 */
#pragma once

#include "base/bits.h"

#include <ucontext.h>

/* General registers go by their DWARF numbers. */
enum {
#if defined(__x86_64__)
    CODE_GENERAL_REGISTERS = 16,
#else
    CODE_GENERAL_REGISTERS = 32,
#endif
    CODE_ZERO = CODE_GENERAL_REGISTERS,
    CODE_ADDRESS, /* these three hold what lasts for one instruction */
    CODE_LEFT,
    CODE_RIGHT,
    CODE_REGISTERS,
    CODE_FIRST_VECTOR = 64,
    CODE_VECTORS = 32,
    CODE_VECTOR_BYTES = 64,
    CODE_LONGEST_BYTES = 16,
};

enum step_kind {
    STEP_SUM,     /* to = a + factor * b + constant */
    STEP_PRODUCT, /* to = a * b */
    STEP_XOR,     /* to = a ^ b */
    STEP_MASK,    /* to = a & constant */
    STEP_EXTEND,  /* to = the low `bytes` of a, with their sign if `factor` is negative */
    STEP_FORGET,  /* to = something unknown */
    STEP_LOAD,    /* to = the `bytes` at a */
    STEP_STORE,   /* the `bytes` at a = b */
    STEP_USE,     /* a is an address that is touched, or a value that leaves the function */
    STEP_COMPARE, /* the low `bytes` of a and b */
    STEP_BRANCH,  /* to `constant`, on the condition in `factor` */
    STEP_JUMP,    /* to a */
    STEP_END,
};

/* Of the last comparison. Adding 1 gives the opposite. */
enum condition {
    IF_UNKNOWN = 0,
    IF_BELOW = 2,
    IF_EQUAL = 4,
    IF_NOT_ABOVE = 6,
    IF_LESS = 12,
    IF_NOT_GREATER = 14
};

struct step {
    uint8_t kind, to, a, b, bytes;
    int64_t factor, constant;
};

struct instruction {
    size_t bytes, count;
    struct step steps[16];
};

/* CODE_LONGEST_BYTES must be readable at `code`. Unless it `follows_calls`, a call comes back at
 * once and a return is the end. */
void code_decode(const uint8_t *code, uintptr_t pc, bool follows_calls, struct instruction *out);

void code_load_registers(const ucontext_t *context, uintptr_t registers[CODE_GENERAL_REGISTERS]);

/* For the decoders. */

static inline void emit(struct instruction *out, enum step_kind kind, unsigned to, unsigned a,
                        unsigned b, size_t bytes)
{
    out->steps[out->count++] =
        (struct step){kind, (uint8_t)to, (uint8_t)a, (uint8_t)b, (uint8_t)bytes, 0, 0};
}

static inline void emit_sum(struct instruction *out, unsigned to, unsigned a, int64_t factor,
                            unsigned b, int64_t constant)
{
    out->steps[out->count++] =
        (struct step){STEP_SUM, (uint8_t)to, (uint8_t)a, (uint8_t)b, 0, factor, constant};
}

static inline void emit_add(struct instruction *out, unsigned to, unsigned a, int64_t constant)
{
    emit_sum(out, to, a, 0, CODE_ZERO, constant);
}

static inline void emit_mask(struct instruction *out, unsigned to, unsigned a, int64_t mask)
{
    emit(out, STEP_MASK, to, a, CODE_ZERO, 0);
    out->steps[out->count - 1].constant = mask;
}

static inline void emit_extend(struct instruction *out, unsigned to, unsigned a, size_t bytes,
                               bool is_signed)
{
    emit(out, STEP_EXTEND, to, a, CODE_ZERO, bytes);
    out->steps[out->count - 1].factor = is_signed ? -1 : 1;
}

static inline void emit_branch(struct instruction *out, unsigned condition, uintptr_t target)
{
    out->steps[out->count++] =
        (struct step){STEP_BRANCH, .factor = condition, .constant = (int64_t)target};
}

static inline int64_t sign_extended(uint64_t value, size_t bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
