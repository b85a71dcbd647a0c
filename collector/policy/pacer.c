#include "collector/policy/pacer.h"

/* Up to here, a heap that holds no garbage may quadruple between cycles. Beyond, it may double. */
#define MOST_BACK_OFF_BYTES (96 * MIB)
#define LEAST_GROWTH_NEAR_LIMIT_BYTES MIB

static size_t free_growth(const struct pacer *pacer, size_t scanned_bytes)
{
    size_t growth = pacer->fruitful
                        ? scanned_bytes / 10 * 7
                        : max_size(scanned_bytes, min_size(3 * scanned_bytes, MOST_BACK_OFF_BYTES));
    return max_size(growth, PACER_LEAST_GROWTH_BYTES);
}

/* Near a limit, cycles come closer together, but never so close that they take all the time: when
 * the live heap itself outgrows the limit, no cycle can help. Staying alive is worth more time. */
static size_t limited_growth(struct cycle_outcome outcome)
{
    size_t least = outcome.scanned_bytes / (outcome.limit_kills ? 32 : 8);
    return max_size(outcome.headroom_bytes / 3 * 2, max_size(least, LEAST_GROWTH_NEAR_LIMIT_BYTES));
}

void pacer_update(struct pacer *pacer, struct cycle_outcome outcome)
{
    size_t expected = pacer->growth_bytes ? pacer->growth_bytes : PACER_LEAST_GROWTH_BYTES;
    pacer->fruitful = outcome.reclaimed_bytes >= expected / 8;
    pacer->growth_bytes =
        min_size(free_growth(pacer, outcome.scanned_bytes), limited_growth(outcome));
    pacer->ceiling_bytes =
        outcome.used_bytes +
        max_size(outcome.headroom_bytes / 9 * 8, pacer->growth_bytes + pacer_slack_bytes(pacer));
    atomic_store_explicit(&pacer->trigger_bytes, outcome.used_bytes + pacer->growth_bytes,
                          memory_order_relaxed);
}

void pacer_follow_down(struct pacer *pacer, size_t peak_used_bytes)
{
    size_t growth = min_size(pacer->growth_bytes, free_growth(pacer, peak_used_bytes));
    if (peak_used_bytes + growth <
        atomic_load_explicit(&pacer->trigger_bytes, memory_order_relaxed) / 2) {
        pacer->growth_bytes = growth;
        atomic_store_explicit(&pacer->trigger_bytes, peak_used_bytes + growth,
                              memory_order_relaxed);
    }
}
