/* What the collector has done so far. Anyone may read it at any time.
 *
 * Each statistic is declared once, below. Snapshots, and so `tracegc stats` and its JSON, have them
 * all. The line of stats=1 and tracegc_get_stats() have those that say so. */
#pragma once

#include "base/world.h"
#include "format/options.h"

/* A name ends in its unit. Add at the end, since the line's order is a promise. IN_API needs a
 * field of the same name at the end of struct tracegc_stats.
 *
 * A stall is any time that a thread of the program lost to a cycle: stopped, waiting for it, or
 * helping. */
#define EACH_STATISTIC(X) \
    X(cycles, IN_LINE, IN_API) \
    X(skipped, IN_LINE, IN_API) \
    X(reclaimed_bytes, IN_LINE, IN_API) \
    X(reclaimed_blocks, IN_LINE, IN_API) \
    X(live_bytes, IN_LINE, IN_API) \
    X(longest_stall_ns, IN_LINE, IN_API) \
    X(total_stall_ns, NOT_IN_LINE, IN_API) \
    X(stalls, NOT_IN_LINE, IN_API) \
    X(heap_bytes, NOT_IN_LINE, IN_API) \
    X(used_bytes, NOT_IN_LINE, IN_API) \
    X(shelved_bytes, IN_LINE, IN_API) \
    X(brought_back_bytes, IN_LINE, IN_API) \
    X(on_shelf_bytes, IN_LINE, IN_API) \
    X(shelf_disk_bytes, NOT_IN_LINE, IN_API)

enum { STALL_BUCKETS = 24 };

struct statistics {
#define STATISTIC_FIELD(name, line, api) _Atomic uint64_t name;
    EACH_STATISTIC(STATISTIC_FIELD)
    _Atomic(enum marking) marking; /* of the last cycle that was completed */
    _Atomic(reason) skip_reason;
    _Atomic(reason) shelf_trouble; /* why pages last stayed in RAM, unless some have gone since */
    /* Bucket N counts the stalls below 2^N microseconds, and the last one all the rest. */
    _Atomic uint64_t stall_buckets[STALL_BUCKETS];
};

void statistics_add_stall(struct statistics *statistics, uint64_t stall_ns);

void statistics_each(const struct statistics *statistics,
                     void (*visit)(void *argument, const char *name, uint64_t value),
                     void *argument);

void statistics_print_line(const struct statistics *statistics);

struct tracegc_stats;
void statistics_fill_in(const struct statistics *statistics, struct tracegc_stats *stats);
