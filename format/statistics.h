/* What the collector has done so far. Anyone may read it at any time. */
#pragma once

#include "base/world.h"
#include "format/options.h"

enum { STALL_BUCKETS = 24 };

struct statistics {
    /* Written by whoever drives a cycle. */
    _Atomic uint64_t cycles, skipped, reclaimed_bytes, reclaimed_blocks, live_bytes;
    _Atomic(enum marking) marking;
    _Atomic(reason) skip_reason;

    /* A stall is any time that a thread of the program lost to a cycle: stopped, waiting for it,
     * or helping. Bucket N counts those below 2^N microseconds, and the last one all the rest. */
    _Atomic uint64_t stalls, total_stall_ns, longest_stall_ns, stall_buckets[STALL_BUCKETS];
};

void statistics_add_stall(struct statistics *statistics, uint64_t stall_ns);
