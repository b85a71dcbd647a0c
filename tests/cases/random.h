/* Bytes that look like compressed or encrypted data. */
#pragma once

#include "case.h"

/* Two zero bytes make a chance match an untagged pointer, which always counts. Among the largest
 * blocks, one run in thirty has such a match, so a test of those leaves zeros out. */
#ifndef WITHOUT_ZEROS
#define WITHOUT_ZEROS 0
#endif

NOINLINE static void *random_block(size_t size)
{
    const uint64_t ones = 0x0101010101010101;
    static uint64_t state = 88172645463325252;
    uint64_t *block = malloc(size);
    REQUIRE(block);
    for (size_t i = 0; i < size / 8; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        block[i] = state | (WITHOUT_ZEROS ? ((state - ones) & ~state) >> 7 & ones : 0);
    }
    return opaque(block);
}
