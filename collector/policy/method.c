#include "collector/policy/method.h"

/* A stop marks this much in a few milliseconds, and costs the program nothing else. */
#define SMALL_HEAP_BYTES (32 * MIB)
/* A second marking thread pays for its start from here. */
#define BYTES_PER_THREAD (2 * MIB)
/* Above this, a last stop shows that the program writes faster than the marker can follow. */
#define LONG_STOP_NS (10 * MS_NS)
/* What copying the page tables costs, at 8.5 ms for each GiB in small pages. */
#define CLONED_BYTES_PER_NS 128

static size_t expected_scan_bytes(struct situation situation)
{
    return max_size(situation.scanned_bytes, situation.fruitful ? 0 : situation.used_bytes);
}

enum marking method_choose(struct situation situation)
{
    /* [links-clear-in-the-stop] */
    enum marking clone = situation.has_weak_links ? MARKING_INCREMENTAL : MARKING_CLONE;
    if (situation.wished == MARKING_CLONE)
        return clone;
    if (situation.wished != MARKING_AUTO)
        return situation.wished;
    /* A lone thread that waits for the whole cycle has nothing to gain from running beside it.
     * It also needs no signal to stop it, which may be what the last cycle lacked. */
    if (expected_scan_bytes(situation) < SMALL_HEAP_BYTES ||
        (situation.single_threaded && (situation.cause == CAUSE_REQUEST || situation.skipped)))
        return MARKING_STOP;
    uint64_t clone_ns = situation.footprint_bytes / CLONED_BYTES_PER_NS;
    return situation.incremental_stop_ns > max_size(LONG_STOP_NS, 2 * clone_ns)
               ? clone
               : MARKING_INCREMENTAL;
}

bool method_clone_fits(struct situation situation, size_t available_bytes)
{
    size_t footprint = situation.footprint_bytes, limit = situation.wished_limit_bytes;
    size_t copied = max_size(footprint, situation.scanned_bytes);
    return (!limit || footprint + copied <= limit) && copied + copied / 4 < available_bytes;
}

struct cycle_plan method_plan(struct situation situation, enum marking marking, bool may_clone,
                              unsigned cpus)
{
    size_t useful = min_size(cpus, 1 + expected_scan_bytes(situation) / BYTES_PER_THREAD);
    bool has_cpus_to_itself = situation.cause == CAUSE_REQUEST && situation.single_threaded;
    return (struct cycle_plan){
        .marking = marking == MARKING_CLONE && !may_clone ? MARKING_STOP : marking,
        .may_clone = may_clone,
        .stop_threads = (unsigned)useful,
        .concurrent_threads = (unsigned)(has_cpus_to_itself ? useful : (useful + 1) / 2),
    };
}

enum marking method_after(struct cycle_plan plan)
{
    return plan.marking == MARKING_INCREMENTAL && plan.may_clone ? MARKING_CLONE : MARKING_STOP;
}

/* Its decay lets incremental marking have another try in time. */
uint64_t method_remembered_stop_ns(uint64_t before_ns, enum marking marking, uint64_t stop_ns)
{
    return marking == MARKING_INCREMENTAL ? stop_ns : before_ns / 4 * 3;
}
