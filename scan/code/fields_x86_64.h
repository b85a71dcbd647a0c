/* Splitting an x86-64 instruction into its fields. */
#pragma once

#include "scan/code/decode.h"

enum { MAP_0F = 0x100, MAP_0F38 = 0x200, MAP_0F3A = 0x300 };

struct fields {
    size_t bytes;
    unsigned opcode; /* with its map */
    uint8_t prefix;  /* the one of 66, F2 and F3 that selects an instruction, or 0 */
    uint8_t width;   /* of an integer operand */
    uint8_t vector_bytes;
    bool has_rex, in_memory, segmented;
    /* As the CPU numbers them. A base or an index of -1 is none. */
    int8_t reg, rm, base, index;
    uint8_t scale;
    int64_t displacement, immediate; /* a displacement from the pc has the pc added */
};

/* False if it is no instruction. */
bool fields_split(const uint8_t *code, uintptr_t pc, struct fields *fields);
