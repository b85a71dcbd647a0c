#include "scan/code/decode.h"

#if defined(__aarch64__)

#include <string.h>

enum { LINK = 30, SP = 31, ARGUMENTS = 8 };

void code_load_registers(const ucontext_t *context, uintptr_t registers[CODE_GENERAL_REGISTERS])
{
    memcpy(registers, context->uc_mcontext.regs, SP * sizeof *registers);
    registers[SP] = context->uc_mcontext.sp;
}

static unsigned bits(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned low, unsigned count)
{
    return sign_extended(word >> low, count);
}

/* Where number 31 means zero, and not the stack pointer. */
static unsigned source(uint32_t word, unsigned low)
{
    return bits(word, low, 5) == SP ? CODE_ZERO : bits(word, low, 5);
}

static unsigned result(uint32_t word, unsigned low)
{
    return bits(word, low, 5) == SP ? CODE_LEFT : bits(word, low, 5);
}

static int64_t power(unsigned exponent)
{
    return (int64_t)((uint64_t)1 << (exponent & 63));
}

/* Leaves the second register, extended as the word says, in CODE_RIGHT. */
static void extend_second(uint32_t word, struct instruction *out)
{
    emit_extend(out, CODE_RIGHT, source(word, 16), (size_t)1 << bits(word, 13, 2),
                bits(word, 15, 1));
}

static void decode_addition(uint32_t word, size_t bytes, struct instruction *out)
{
    bool subtracts = bits(word, 30, 1), compares = bits(word, 29, 1), immediate = bits(word, 28, 1);
    bool shifted = !immediate && !bits(word, 21, 1);
    unsigned left = shifted ? source(word, 5) : bits(word, 5, 5);
    unsigned to = shifted || compares ? result(word, 0) : bits(word, 0, 5);
    if (immediate) {
        emit_add(out, CODE_RIGHT, CODE_ZERO, bits(word, 10, 12) * power(12 * bits(word, 22, 1)));
    } else if (shifted && bits(word, 22, 2)) {
        emit(out, STEP_FORGET, CODE_RIGHT, 0, 0, 0);
    } else {
        shifted ? emit_add(out, CODE_RIGHT, source(word, 16), 0) : extend_second(word, out);
        emit_sum(out, CODE_RIGHT, CODE_ZERO, power(bits(word, 10, shifted ? 6 : 3)), CODE_RIGHT, 0);
    }
    if (!subtracts)
        emit_sum(out, CODE_RIGHT, CODE_ZERO, -1, CODE_RIGHT, 0);
    if (compares)
        emit(out, STEP_COMPARE, 0, left, CODE_RIGHT, bytes);
    emit_sum(out, to, left, -1, CODE_RIGHT, 0);
    emit_extend(out, to, to, bytes, false);
}

/* A run of ones is rotated within an element, which is repeated. */
static int64_t logical_immediate(uint32_t word)
{
    unsigned width = 64, ones = bits(word, 10, 6);
    if (!bits(word, 22, 1))
        for (width = 32; width > 2 && ones & width;)
            width /= 2;
    uint64_t value = UINT64_MAX >> (63 - ones % width);
    for (; width < 64; width *= 2)
        value |= value << width;
    unsigned rotation = bits(word, 16, 6);
    return (int64_t)(value >> rotation | value << (-rotation & 63));
}

/* Leaves the result in CODE_LEFT. */
static void decode_logical_immediate(uint32_t word, struct instruction *out)
{
    enum { OR = 1, XOR = 2 };
    unsigned kind = bits(word, 29, 2);
    int64_t value = logical_immediate(word);
    if (kind == XOR) {
        emit_add(out, CODE_RIGHT, CODE_ZERO, value);
        emit(out, STEP_XOR, CODE_LEFT, source(word, 5), CODE_RIGHT, 0);
    } else {
        emit_mask(out, CODE_LEFT, source(word, 5), kind == OR ? ~value : value);
        emit_add(out, CODE_LEFT, CODE_LEFT, kind == OR ? value : 0);
    }
}

/* Leaves the result in CODE_LEFT. */
static void decode_calculation(uint32_t word, uintptr_t pc, size_t bytes, struct instruction *out)
{
    unsigned kind = bits(word, 29, 2), rotation = bits(word, 16, 6), top = bits(word, 10, 6);
    if (bits(word, 24, 5) == 0x10) { /* adr, adrp */
        int64_t offset = signed_bits(word, 5, 19) * 4 + kind;
        emit_add(out, CODE_LEFT, CODE_ZERO,
                 word >> 31 ? (int64_t)align_down(pc, 4096) + offset * 4096 : (int64_t)pc + offset);
    } else if (bits(word, 23, 6) == 0x24) {
        decode_logical_immediate(word, out);
    } else if (bits(word, 23, 6) == 0x25) { /* movn, movz, movk */
        unsigned shift = 16 * bits(word, 21, 2);
        uint64_t field = (uint64_t)bits(word, 5, 16) << shift;
        emit_mask(out, CODE_LEFT, kind == 3 ? source(word, 0) : CODE_ZERO,
                  (int64_t) ~((uint64_t)UINT16_MAX << shift));
        emit_add(out, CODE_LEFT, CODE_LEFT, (int64_t)(kind ? field : ~field));
    } else if (bits(word, 21, 10) == 0x151 && !top && source(word, 5) == CODE_ZERO) { /* mvn */
        emit_sum(out, CODE_LEFT, CODE_ZERO, -1, source(word, 16), -1);
    } else if (bits(word, 23, 6) == 0x26 && kind != 1 && (top < rotation || !rotation)) {
        /* A shift to the left, an extension, or both. */
        emit_extend(out, CODE_LEFT, source(word, 5),
                    top > 31   ? 8
                    : top > 15 ? 4
                               : 1 + top / 8,
                    !kind);
        emit_sum(out, CODE_LEFT, CODE_ZERO, power(-rotation % (8 * bytes)), CODE_LEFT, 0);
    } else if (bits(word, 21, 8) == 0x50 && !top &&
               (kind == 2 || (kind == 1 && source(word, 5) == CODE_ZERO))) {
        kind == 2 ? emit(out, STEP_XOR, CODE_LEFT, source(word, 5), source(word, 16), 0)
                  : emit_add(out, CODE_LEFT, source(word, 16), 0);
    } else if (bits(word, 24, 5) == 0x1b && !bits(word, 22, 1)) { /* madd and its like */
        size_t factor_bytes = bits(word, 21, 1) ? 4 : 8;
        emit_extend(out, CODE_LEFT, source(word, 5), factor_bytes, !bits(word, 23, 1));
        emit_extend(out, CODE_RIGHT, source(word, 16), factor_bytes, !bits(word, 23, 1));
        emit(out, STEP_PRODUCT, CODE_LEFT, CODE_LEFT, CODE_RIGHT, 0);
        emit_sum(out, CODE_LEFT, source(word, 10), bits(word, 15, 1) ? -1 : 1, CODE_LEFT, 0);
    } else if (bits(word, 21, 8) == 0xd4) { /* a choice: either will do */
        emit_add(out, CODE_LEFT, source(word, 5), 0);
    } else {
        emit(out, STEP_FORGET, CODE_LEFT, 0, 0, 0);
    }
}

static void transfer(uint32_t word, unsigned low, bool loads, bool is_signed, size_t bytes,
                     struct instruction *out)
{
    bool is_vector = bits(word, 26, 1);
    unsigned vector = CODE_FIRST_VECTOR + bits(word, low, 5);
    emit(out, loads ? STEP_LOAD : STEP_STORE, is_vector ? vector : result(word, low), CODE_ADDRESS,
         is_vector ? vector : source(word, low), bytes);
    if (loads && !is_vector)
        emit_extend(out, result(word, low), result(word, low), bytes, is_signed);
}

static void decode_access(uint32_t word, struct instruction *out)
{
    bool is_pair = bits(word, 27, 3) == 5, is_vector = bits(word, 26, 1);
    unsigned base = bits(word, 5, 5), size = bits(word, 30, 2), kind = bits(word, 22, 2);
    unsigned order = is_pair ? 2 + (is_vector ? size : size / 2) : is_vector && kind > 1 ? 4 : size;
    /* 1 writes the address back after the access, and 3 before. */
    unsigned indexing = is_pair ? bits(word, 23, 2) : bits(word, 24, 1) ? 0 : bits(word, 10, 2);
    int64_t offset = is_pair             ? signed_bits(word, 15, 7) * power(order)
                     : bits(word, 24, 1) ? bits(word, 10, 12) * power(order)
                                         : signed_bits(word, 12, 9);
    bool by_register = !is_pair && !bits(word, 24, 1) && bits(word, 21, 1);
    if (!is_pair && (bits(word, 27, 3) != 7 || (by_register && indexing != 2))) {
        emit(out, STEP_USE, 0, base, 0, 0);
        return;
    }
    if (by_register) {
        extend_second(word, out);
        emit_sum(out, CODE_ADDRESS, base, power(order * bits(word, 12, 1)), CODE_RIGHT, 0);
    } else {
        emit_add(out, CODE_ADDRESS, base, indexing == 1 ? 0 : offset);
    }
    if (!is_pair && !is_vector && size == 3 && kind == 2) /* a prefetch */
        return;
    if (indexing & 1)
        emit_add(out, base, base, offset);
    emit(out, STEP_USE, 0, CODE_ADDRESS, 0, 0);
    bool loads = is_pair || is_vector ? kind & 1 : kind;
    for (unsigned i = 0; i <= is_pair; i++) {
        transfer(word, 10 * i, loads, is_pair ? size == 1 : kind > 1, (size_t)1 << order, out);
        emit_add(out, CODE_ADDRESS, CODE_ADDRESS, power(order));
    }
}

static void decode_transfer(uint32_t word, uintptr_t pc, bool follows, struct instruction *out)
{
    static const uint8_t conditions[] = {IF_EQUAL,           IF_BELOW + 1,     IF_LESS,
                                         IF_UNKNOWN,         IF_NOT_ABOVE + 1, IF_LESS + 1,
                                         IF_NOT_GREATER + 1, IF_UNKNOWN};
    bool direct = bits(word, 26, 5) == 5, indirect = bits(word, 25, 7) == 0x6b;
    bool calls = direct ? word >> 31 : indirect ? bits(word, 21, 2) == 1 : word == 0xd4000001;
    bool returns = indirect && bits(word, 21, 2) == 2;
    uintptr_t near = pc + (uintptr_t)signed_bits(word, 5, bits(word, 25, 1) ? 14 : 19) * 4;
    if (calls && (!follows || !(direct || indirect))) {
        for (unsigned i = 0; i < ARGUMENTS; i++)
            emit(out, STEP_USE, 0, i, 0, 0);
        emit(out, STEP_FORGET, 0, 0, 0, 0);
    } else if (direct || indirect) {
        emit_add(out, CODE_RIGHT,
                 direct    ? CODE_ZERO
                 : returns ? LINK
                           : source(word, 5),
                 direct ? (int64_t)pc + signed_bits(word, 0, 26) * 4 : 0);
        if (calls)
            emit_add(out, LINK, CODE_ZERO, (int64_t)pc + 4);
        emit(out, STEP_USE, 0, 0, 0, 0);
        emit(out, returns && !follows ? STEP_END : STEP_JUMP, 0, CODE_RIGHT, 0, 0);
    } else if (bits(word, 24, 8) == 0x54) {
        emit_branch(out, conditions[bits(word, 1, 3)] ^ bits(word, 0, 1), near);
    } else if (bits(word, 26, 5) == 0x0d) { /* on a register, or on a bit of one */
        emit(out, STEP_COMPARE, 0, source(word, 0), CODE_ZERO, word >> 31 ? 8 : 4);
        emit_branch(out, bits(word, 25, 1) ? IF_UNKNOWN : IF_EQUAL + bits(word, 24, 1), near);
    } else if (bits(word, 24, 8) == 0xd4) {
        emit(out, STEP_END, 0, 0, 0, 0);
    }
}

void code_decode(const uint8_t *code, uintptr_t pc, bool follows_calls, struct instruction *out)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    size_t bytes = word >> 31 ? 8 : 4;
    out->bytes = sizeof word;
    out->count = 0;
    if (bits(word, 26, 3) == 5) {
        decode_transfer(word, pc, follows_calls, out);
    } else if (bits(word, 27, 1) && !bits(word, 25, 1)) {
        decode_access(word, out);
    } else if (bits(word, 23, 6) == 0x22 || bits(word, 24, 5) == 0x0b) {
        decode_addition(word, bytes, out);
    } else if ((bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5) && bits(word, 21, 8) != 0xd2) {
        decode_calculation(word, pc, bytes, out);
        emit_extend(out, result(word, 0), CODE_LEFT, bytes, false);
    } else if (!word) {
        emit(out, STEP_END, 0, 0, 0, 0);
    }
}

#endif
