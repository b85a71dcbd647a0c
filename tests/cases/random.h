/* Bytes that look like compressed or encrypted data. */
#pragma once

#include "case.h"

NOINLINE static void *random_block(size_t size)
{
    static uint64_t state = 88172645463325252;
    uint64_t *block = malloc(size);
    REQUIRE(block);
    for (size_t i = 0; i < size / 8; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        block[i] = state;
    }
    return opaque(block);
}
