/* When the next cycle is due.
 *
 * free() really frees, so only net growth can be garbage, and only net growth brings a cycle on. A
 * cycle costs what it scans, so the heap may grow in proportion to that, and by more while cycles
 * find nothing. A program in a steady state has no cycles at all. */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>

#define PACER_LEAST_GROWTH_BYTES (8 * MIB)

struct pacer {
    _Atomic size_t trigger_bytes; /* a cycle is due once this much of the heap is used */
    _Atomic size_t growth_bytes;  /* how far above the live heap that is */
    _Atomic size_t
        ceiling_bytes;     /* from here a limit is so near that allocation awaits the cycle */
    _Atomic bool fruitful; /* the last cycle found garbage worth the search */
};

struct cycle_outcome {
    size_t used_bytes;    /* after the sweep */
    size_t scanned_bytes; /* roots and blocks */
    size_t reclaimed_bytes;
    /* How much more the heap can use before it meets a memory limit, or SIZE_MAX. */
    size_t headroom_bytes;
    bool limit_kills; /* it is the cgroup's, and not a wish of the user's */
};

/* A skipped cycle counts as one that scanned the whole heap and found nothing. */
void pacer_update(struct pacer *pacer, struct cycle_outcome outcome);

/* How far beyond the trigger the heap may grow while the cycle runs. */
static inline size_t pacer_slack_bytes(const struct pacer *pacer)
{
    return max_size(pacer->growth_bytes / 4, 1);
}

/* Lowers the trigger towards a heap that has shrunk since the last cycle. */
void pacer_follow_down(struct pacer *pacer, size_t peak_used_bytes);
