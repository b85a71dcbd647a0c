#include "inspect/sampler.h"

#define MOST_MEAN_BYTES (4 * GIB)
#define LONG_INTERVAL_NS (50 * MS_NS)

/* A sample should take this fraction of the time. Its free and its cache misses come on top. */
enum { TIME_SHARE = 400, KEEN_TIME_SHARE = 16 };

enum { LOG_BITS = 16, CHANCE_BITS = 60 };

typedef unsigned __int128 wide;

/* -log2(fraction / 2^32), in fixed point. Squaring doubles a logarithm, which yields a bit. */
static uint64_t negative_log2(uint32_t fraction)
{
    unsigned order = log2_floor(fraction | 1);
    uint64_t mantissa = (uint64_t)(fraction | 1) << (31 - order), logarithm = order;
    for (int bit = 0; bit < LOG_BITS; bit++) {
        mantissa = mantissa * mantissa >> 31;
        uint64_t carry = mantissa >> 32;
        logarithm = logarithm << 1 | carry;
        mantissa >>= carry;
    }
    return ((uint64_t)32 << LOG_BITS) - logarithm;
}

static size_t draw(struct sampler *sampler, size_t mean_bytes, size_t least_mean_bytes,
                   uint64_t now_ns)
{
    const uint64_t ln_2 = 45426; /* in the same fixed point */
    sampler->mean_bytes = min_size(max_size(mean_bytes, least_mean_bytes), MOST_MEAN_BYTES);
    sampler->since_ns = now_ns;
    sampler->random = sampler->random * 6364136223846793005 + 1442695040888963407;
    uint64_t means = negative_log2((uint32_t)(sampler->random >> 32)) * ln_2 >> LOG_BITS;
    return means * sampler->mean_bytes >> LOG_BITS;
}

size_t sampler_first_interval(struct sampler *sampler, size_t mean_bytes, size_t least_mean_bytes,
                              uint64_t now_ns)
{
    sampler->random = (now_ns ^ (uintptr_t)sampler) * 0x9e3779b97f4a7c15;
    return draw(sampler, mean_bytes, least_mean_bytes, now_ns);
}

size_t sampler_next_interval(struct sampler *sampler, size_t least_mean_bytes, uint64_t start_ns,
                             uint64_t end_ns)
{
    uint64_t gap_ns = size_beyond(start_ns, sampler->since_ns);
    uint64_t fair_gap_ns = (end_ns - start_ns) * (sampler->keen ? KEEN_TIME_SHARE : TIME_SHARE);
    size_t mean_bytes = sampler->mean_bytes;
    if (gap_ns < fair_gap_ns)
        mean_bytes += mean_bytes / 4 + 1;
    else
        mean_bytes -= gap_ns < 8 * fair_gap_ns ? mean_bytes / 5 : mean_bytes / 2;
    return draw(sampler, mean_bytes, least_mean_bytes, end_ns);
}

size_t sampler_reconsider(struct sampler *sampler, size_t least_mean_bytes, uint64_t now_ns)
{
    if (now_ns < sampler->since_ns + LONG_INTERVAL_NS || sampler->mean_bytes <= least_mean_bytes)
        return 0;
    size_t divisor = 4 * ((now_ns - sampler->since_ns) / LONG_INTERVAL_NS);
    return max_size(draw(sampler, sampler->mean_bytes / divisor, least_mean_bytes, now_ns), 1);
}

/* The chance of a sample in n bytes is 1 - e^(-n / mean). That is almost n / mean for a sliver of
 * them, and a chance p becomes p(2 - p) when the bytes are doubled. */
uint64_t sampler_weight(size_t mean_bytes, size_t requested_bytes, uint64_t scale)
{
    enum { DOUBLINGS = 16, CERTAIN_MEANS = 16 };
    if (requested_bytes / CERTAIN_MEANS >= mean_bytes)
        return scale;
    uint64_t chance =
        (uint64_t)(((wide)max_size(requested_bytes, 1) << (CHANCE_BITS - DOUBLINGS)) / mean_bytes);
    for (int i = 0; i < DOUBLINGS; i++)
        chance = 2 * chance - (uint64_t)((wide)chance * chance >> CHANCE_BITS);
    return (uint64_t)(((wide)scale << CHANCE_BITS) / chance);
}
