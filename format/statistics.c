#include "format/statistics.h"

void statistics_add_stall(struct statistics *statistics, uint64_t stall_ns)
{
    size_t bucket = stall_ns < US_NS ? 0 : log2_floor(stall_ns / US_NS) + 1;
    statistics->stall_buckets[min_size(bucket, STALL_BUCKETS - 1)]++;
    statistics->stalls++;
    statistics->total_stall_ns += stall_ns;
    uint64_t longest = statistics->longest_stall_ns;
    while (stall_ns > longest &&
           !atomic_compare_exchange_weak(&statistics->longest_stall_ns, &longest, stall_ns))
        continue;
}
