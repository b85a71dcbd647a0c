/* How the next cycle marks, and on how many threads. These are pure functions of numbers. */
#pragma once

#include "collector/policy/shelving.h"
#include "format/options.h"

enum cause { CAUSE_GROWTH, CAUSE_STRESS, CAUSE_REQUEST };

struct situation {
    enum cause cause;
    enum marking wished; /* marking= */
    bool single_threaded, has_weak_links;
    size_t used_bytes, footprint_bytes;
    size_t wished_limit_bytes; /* limit=, or 0 */

    /* Of the last cycle. */
    bool skipped, fruitful;
    size_t scanned_bytes;
    uint64_t incremental_stop_ns; /* see method_remembered_stop_ns() */
};

struct cycle_plan {
    enum marking marking;
    bool may_clone;
    unsigned stop_threads, concurrent_threads;
    struct shelving_plan shelving;
};

enum marking method_choose(struct situation situation);

/* Whether a clone could copy the whole heap, within limit= and the memory that is available. */
bool method_clone_fits(struct situation situation, size_t available_bytes);

struct cycle_plan method_plan(struct situation situation, enum marking marking, bool may_clone,
                              unsigned cpus);

/* What to try if the plan's method is unavailable: incremental, then a clone, then a stop. */
enum marking method_after(struct cycle_plan plan);

/* The incremental_stop_ns after a cycle of this method, whose longest stop was `stop_ns`. */
uint64_t method_remembered_stop_ns(uint64_t before_ns, enum marking marking, uint64_t stop_ns);
