#include "runtime/meter.h"

#include "runtime/instance.h"

#include "runtime/schedule.h"
#include "runtime/thread.h"

/* How far one thread may run ahead of the count that all share. */
#define STRESS_STEP_BYTES (64 * KIB)

enum { CHARGES_PER_CLOCK_READ = 4 };

static THREAD_LOCAL struct {
    ptrdiff_t wound_to;
    ptrdiff_t until_sample; /* as of that winding */
    bool begun;
    uint8_t charges;
} meter;

THREAD_LOCAL unsigned meter_keeps;

static void count_for_stress(size_t bytes)
{
    static _Atomic size_t total;
    size_t every = instance.options.stress_bytes;
    if (!every)
        return;
    size_t before = atomic_fetch_add(&total, bytes);
    if (before / every != (before + bytes) / every)
        schedule_stress();
}

static void wind(struct cache *cache)
{
    size_t stress_bytes = instance.options.stress_bytes;
    ptrdiff_t step =
        stress_bytes ? (ptrdiff_t)min_size(stress_bytes / 16, STRESS_STEP_BYTES) : PTRDIFF_MAX;
    if (meter_keeps || instance.subject.checked)
        step = -1;
    cache->countdown = meter.wound_to = step < meter.until_sample ? step : meter.until_sample;
}

static size_t counted_bytes(const struct cache *cache)
{
    return (size_t)meter.wound_to - (size_t)cache->countdown;
}

static NOINLINE struct sample run_out(struct cache *cache, size_t bytes)
{
    size_t counted = meter.begun ? max_size(counted_bytes(cache), bytes) : bytes;
    struct sample sample = {0};
    if (!meter.begun)
        meter.until_sample = samples_first_interval(instance.options.sample_bytes);
    meter.begun = true;
    if (meter.until_sample < 0 || counted > (size_t)meter.until_sample)
        sample = samples_draw(instance.options.sample_bytes, bytes, &meter.until_sample);
    else
        meter.until_sample -= (ptrdiff_t)counted;
    wind(cache);
    count_for_stress(counted);
    return sample;
}

static NOINLINE void reconsider(struct cache *cache)
{
    ptrdiff_t shorter = samples_reconsider(instance.options.sample_bytes);
    if (!shorter)
        return;
    size_t counted = counted_bytes(cache);
    meter.until_sample = shorter;
    wind(cache);
    count_for_stress(counted);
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
