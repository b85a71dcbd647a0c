/* One cycle: whiten, mark, sweep. The three methods differ only in how they mark.
 *
 * A marker that runs beside the program loses a block only if a black block gains a pointer to it
 * and every path to it from grey ones is cut. Incremental marking cures the first: it scans again
 * whatever was written. Snapshot marking cures the second: in the clone, no path is ever cut. */
#pragma once

#include "collector/collector.h"
#include "collector/sweep.h"

struct cycle_plan {
    /* Where it is unavailable, the next of incremental, snapshot and stop is used. */
    enum marking marking;
    bool may_clone;
    unsigned stop_threads, concurrent_threads;
};

struct cycle_result {
    reason failure; /* then nothing was reclaimed */
    enum marking marking;
    struct swept swept;
    size_t scanned_bytes;
    uint64_t longest_stop_ns;
};

/* The world's failure must be clear. Setting it from another thread cuts the cycle short. */
struct cycle_result cycle_run(struct collector *collector, struct cycle_plan plan);

/* From a thread of the program that outruns the marker: does a little of its work, if it can. */
bool cycle_assist(struct collector *collector, size_t budget_bytes);
