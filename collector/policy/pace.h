/* When the next cycle is due. These are pure functions of numbers.
 *
 * free() really frees, so only net growth can be garbage, and only net growth brings a cycle on. A
 * cycle costs what it scans, so the heap may grow in proportion to that, and by more while cycles
 * find nothing. A program in a steady state has no cycles at all. */
#pragma once

#include "base/bits.h"

#define PACE_LEAST_GROWTH_BYTES (8 * MIB)
/* A thread that outruns the marker sleeps in steps of this length. */
#define PACE_SLEEP_NS (250 * US_NS)

struct pace {
    size_t trigger_bytes; /* a cycle is due once this much of the heap is used */
    size_t growth_bytes;  /* how far above the live heap that is */
    size_t ceiling_bytes; /* from here a limit is so near that allocation awaits the cycle */
    size_t reserve_bytes; /* free memory that is likely to be needed before the next cycle */
    bool fruitful;        /* the last cycle found garbage worth the search */
};

/* A limit of 0 is none. */
struct memory_figures {
    size_t live_bytes, footprint_bytes;
    size_t wished_limit_bytes; /* limit= */
    size_t cgroup_limit_bytes, cgroup_used_bytes;
};

/* How far the used part of the heap can grow before it meets a limit, or SIZE_MAX. */
struct headroom {
    size_t bytes;
    bool kills; /* the limit is the cgroup's, and not a wish of the user's */
};

struct headroom pace_headroom(struct memory_figures figures);

/* A skipped cycle counts as one that scanned the whole heap and found nothing. */
struct cycle_outcome {
    size_t used_bytes;    /* after the sweep */
    size_t scanned_bytes; /* roots and blocks */
    size_t reclaimed_bytes;
    struct headroom headroom;
};

/* Before the first cycle, the pace and the outcome's sizes are zero. */
struct pace pace_after_cycle(struct pace pace, struct cycle_outcome outcome);

/* Lowers the trigger towards a heap that has shrunk since the last cycle. */
struct pace pace_after_shrinking(struct pace pace, size_t peak_used_bytes);

/* Whether any memory limit is still far. */
bool pace_is_roomy(struct pace pace);

/* Up to how much garbage the next cycle may leave where it is, if a scout finds no more. Zero where
 * a scout would be a waste: the last cycle found more than that, or a limit is near. */
size_t pace_tolerated_bytes(struct pace pace);

/* What one slow allocation gives to the cycle under way. */
struct help {
    bool marks;
    uint64_t sleep_ns;
};

struct help pace_help(struct pace pace, size_t used_bytes, size_t request_bytes, bool braking);

/* Whether the allocation waits for the cycle under way to end. */
bool pace_must_wait(struct pace pace, size_t used_bytes, size_t request_bytes);
