/* The clock of the benchmarks that time a part of themselves. They print such a figure on stderr,
 * as a line "NAME VALUE", and keep stdout for a checksum that every allocator must agree on. */
#pragma once

#include <time.h>

static inline double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
