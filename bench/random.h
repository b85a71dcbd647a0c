/* The benchmarks' seeded random numbers, the same on every machine and allocator. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Xorshift: the state must not be zero. */
static inline uint64_t random_next(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

/* From 8 bytes to 2 KB, and mostly under 72 bytes. */
static inline size_t random_size(uint64_t *state)
{
    uint64_t r = random_next(state);
    return 8 + (r >> 20) % (16U << (r % 8 < 5 ? r % 3 : r % 8));
}
