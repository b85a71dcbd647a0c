/* Which allocations get a stack. Each thread samples its requested bytes as a Poisson process, so
 * no pattern of sizes can hide from it.
 *
 * The mean interval widens while samples take more than their share of the thread's time, and
 * narrows again to the least that was asked for. [unbiased] It depends only on the past, and each
 * sample is weighed by the mean in force, so the estimates stay unbiased. */
#pragma once

#include "base/bits.h"

/* All zero before the first interval. */
struct sampler {
    uint64_t random;
    uint64_t since_ns;
    size_t mean_bytes;
    bool keen; /* it may take a much larger share of the time */
};

/* Each returns the bytes until the next sample. Integers alone are used, since the program owns the
 * floating-point flags and traps. */
size_t sampler_first_interval(struct sampler *sampler, size_t mean_bytes, size_t least_mean_bytes,
                              uint64_t now_ns);
/* After a sample that took from start_ns to end_ns. */
size_t sampler_next_interval(struct sampler *sampler, size_t least_mean_bytes, uint64_t start_ns,
                             uint64_t end_ns);

/* Between samples: a shorter interval to replace the rest of one that has lasted long, or 0. */
size_t sampler_reconsider(struct sampler *sampler, size_t least_mean_bytes, uint64_t now_ns);

/* How many such requests a sampled one stands for, times `scale`. */
uint64_t sampler_weight(size_t mean_bytes, size_t requested_bytes, uint64_t scale);
