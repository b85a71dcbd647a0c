#include "runtime/meter.h"

#include "inspect/history.h"
#include "runtime/instance.h"
#include "runtime/pulse.h"
#include "runtime/schedule.h"
#include "runtime/steering.h"
#include "runtime/thread.h"

/* How far one thread may run ahead of the count that all share. */
#define STRESS_STEP_BYTES (64 * KIB)
/* A thread that never leaves the fast path still comes by, to see whether the options changed. */
#define LONGEST_STEP_BYTES (16 * MIB)
/* Under `tracegc audit`, cycles are this far apart, or four times the heap if that is more. */
#define LEAST_AUDIT_GAP_BYTES (4 * MIB)

enum { CHARGES_PER_CLOCK_READ = 4 };

static THREAD_LOCAL struct {
    ptrdiff_t wound_to;
    bool begun;
    uint8_t charges;
} meter;

THREAD_LOCAL unsigned meter_keeps;

/* 0 if bytes alone bring no cycle on. */
static size_t bytes_between_cycles(void)
{
    if (instance.options.stress_bytes || !instance.options.supervised)
        return instance.options.stress_bytes;
    return max_size(LEAST_AUDIT_GAP_BYTES, 4 * instance.collector.statistics.live_bytes);
}

static void count_for_stress(size_t bytes)
{
    size_t every = bytes_between_cycles();
    if (!every)
        return;
    size_t before = history_count_allocated(bytes);
    if (before / every != (before + bytes) / every)
        schedule_stress();
}

static void wind(struct cache *cache)
{
    size_t every = bytes_between_cycles();
    ptrdiff_t step =
        (ptrdiff_t)(every ? min_size(every / 16, STRESS_STEP_BYTES) : LONGEST_STEP_BYTES);
    if (meter_keeps || instance.subject.checked || steering_is_on)
        step = -1;
    ptrdiff_t interval = samples_interval();
    cache->countdown = meter.wound_to = step < interval ? step : interval;
}

static size_t counted_bytes(const struct cache *cache)
{
    return (size_t)meter.wound_to - (size_t)cache->countdown;
}

static NOINLINE struct sample run_out(struct cache *cache, size_t bytes)
{
    size_t counted = meter.begun ? max_size(counted_bytes(cache), bytes) : bytes;
    meter.begun = true;
    struct sample sample = samples_count(instance.options.sample_bytes, counted, bytes);
    wind(cache);
    count_for_stress(counted);
    pulse_poll();
    return sample;
}

static NOINLINE void reconsider(struct cache *cache)
{
    size_t counted = counted_bytes(cache);
    if (samples_reconsider(instance.options.sample_bytes, counted)) {
        wind(cache);
        count_for_stress(counted);
    }
    pulse_poll();
}

struct sample meter_charge(struct cache *cache, size_t bytes)
{
    if (UNLIKELY(!cache_is_real(cache)))
        count_for_stress(bytes);
    else if (UNLIKELY(cache->countdown < 0 || (cache->countdown -= (ptrdiff_t)bytes) < 0))
        return run_out(cache, bytes);
    else if (++meter.charges % CHARGES_PER_CLOCK_READ == 0)
        reconsider(cache);
    return (struct sample){0};
}

void meter_keep_blocks(bool keep)
{
    struct cache *cache = thread_cache;
    meter_keeps = keep ? meter_keeps + 1 : meter_keeps - (meter_keeps > 0);
    if (keep && cache_is_real(cache) && cache->countdown >= 0) {
        meter.wound_to -= cache->countdown + 1;
        cache->countdown = -1;
    }
}
