#include "collector/policy/pace.h"

/* Up to here, a heap that holds no garbage may quadruple between cycles. Beyond, it may double. */
#define MOST_BACK_OFF_BYTES (96 * MIB)
#define LEAST_GROWTH_NEAR_LIMIT_BYTES MIB

enum { MOST_SLEEPS = 256, TOLERATED_SHARE = 64 };

struct headroom pace_headroom(struct memory_figures figures)
{
    size_t wished = figures.wished_limit_bytes, limit = figures.cgroup_limit_bytes;
    size_t bytes = wished ? size_beyond(wished, figures.live_bytes) : SIZE_MAX;
    if (!limit)
        return (struct headroom){bytes, false};
    size_t reusable = size_beyond(figures.footprint_bytes, figures.live_bytes);
    /* The margin is for the cycle's own memory, and for huge pages that are partly used. */
    size_t room = size_beyond(limit + reusable, figures.cgroup_used_bytes + limit / 32);
    return (struct headroom){min_size(bytes, room),
                             room <= bytes && figures.cgroup_used_bytes <= limit};
}

static size_t free_growth(bool fruitful, size_t scanned_bytes)
{
    size_t growth = fruitful
                        ? scanned_bytes / 10 * 7
                        : max_size(scanned_bytes, min_size(3 * scanned_bytes, MOST_BACK_OFF_BYTES));
    return max_size(growth, PACE_LEAST_GROWTH_BYTES);
}

/* Near a limit, cycles come closer together, but never so close that they take all the time: when
 * the live heap itself outgrows the limit, no cycle can help. Staying alive is worth more time. */
static size_t limited_growth(struct cycle_outcome outcome)
{
    size_t least = outcome.scanned_bytes / (outcome.headroom.kills ? 32 : 8);
    return max_size(outcome.headroom.bytes / 3 * 2, max_size(least, LEAST_GROWTH_NEAR_LIMIT_BYTES));
}

/* How far beyond the trigger the heap may grow while the cycle runs. */
static size_t slack_for(size_t growth_bytes)
{
    return max_size(growth_bytes / 4, 1);
}

struct pace pace_after_cycle(struct pace pace, struct cycle_outcome outcome)
{
    size_t expected = pace.growth_bytes ? pace.growth_bytes : PACE_LEAST_GROWTH_BYTES;
    bool fruitful = outcome.reclaimed_bytes >= expected / 8;
    size_t growth = min_size(free_growth(fruitful, outcome.scanned_bytes), limited_growth(outcome));
    return (struct pace){
        .trigger_bytes = outcome.used_bytes + growth,
        .growth_bytes = growth,
        .ceiling_bytes = outcome.used_bytes +
                         max_size(outcome.headroom.bytes / 9 * 8, growth + slack_for(growth)),
        .reserve_bytes = min_size(growth, outcome.reclaimed_bytes),
        .fruitful = fruitful,
    };
}

struct pace pace_after_shrinking(struct pace pace, size_t peak_used_bytes)
{
    size_t growth = min_size(pace.growth_bytes, free_growth(pace.fruitful, peak_used_bytes));
    if (peak_used_bytes + growth < pace.trigger_bytes / 2) {
        pace.growth_bytes = growth;
        pace.trigger_bytes = peak_used_bytes + growth;
    }
    return pace;
}

bool pace_is_roomy(struct pace pace)
{
    return pace.trigger_bytes < pace.ceiling_bytes / 2;
}

size_t pace_tolerated_bytes(struct pace pace)
{
    size_t bytes = pace.growth_bytes / TOLERATED_SHARE;
    return pace.reserve_bytes < bytes && pace_is_roomy(pace) ? bytes : 0;
}

/* The further the heap outgrows the trigger, the more each allocation gives: first some marking,
 * then time as well. Each piece is short, so that no one stall is long. Help comes early, since
 * what is allocated beside the marker costs page faults and a second scan. */
struct help pace_help(struct pace pace, size_t used_bytes, size_t request_bytes, bool braking)
{
    size_t beyond = size_beyond(used_bytes, pace.trigger_bytes);
    size_t slack = slack_for(pace.growth_bytes);
    size_t sleeps = max_size(beyond / slack * (1 + request_bytes / (64 * KIB)), braking);
    return (struct help){beyond >= slack / 8 || braking,
                         min_size(sleeps, MOST_SLEEPS) * PACE_SLEEP_NS};
}

/* Filling so large a block takes about as long as the cycle, which may free one like it. Where no
 * leak is known, the first such block goes without waiting. */
bool pace_must_wait(struct pace pace, size_t used_bytes, size_t request_bytes)
{
    return used_bytes + request_bytes >= pace.ceiling_bytes ||
           (used_bytes >= pace.trigger_bytes && request_bytes >= slack_for(pace.growth_bytes)) ||
           (pace.fruitful && request_bytes >= pace.growth_bytes / 2);
}
