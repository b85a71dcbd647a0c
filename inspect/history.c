#include "inspect/history.h"

#include "inspect/describe.h"

#include <string.h>

#define LOCK_PATIENCE_NS (20 * MS_NS)
enum { MOST_MOMENTS = 160, MOST_REASONS = 8 };

/* In the order of SNAPSHOT_MOMENT. */
enum { TIME_MS, HEAP, USED, LIVE, RECLAIMED, RESIDENT, ANONYMOUS, FIELD_COUNT };

static struct {
    struct lock lock; /* for the moments */
    size_t count;
    uint64_t start_ns;
    _Atomic uint64_t cycle_ns; /* 0 until one is completed */
    _Atomic size_t allocated_bytes;
    struct {
        _Atomic(reason) why;
        _Atomic uint64_t cycles;
    } skips[MOST_REASONS];
} life;

static uint64_t moments[MOST_MOMENTS][FIELD_COUNT];

void history_start(const struct subject *subject)
{
    memset(&life, 0, sizeof life);
    life.start_ns = os_now_ns();
    history_note_memory(subject, NULL);
}

/* Drops the moment that leaves the smallest gap for its age, so that the whole life stays in view
 * and its end is sharpest. One that knows the resident size is worth more. */
static void thin_out(uint64_t now_ms)
{
    size_t cheapest = 1;
    uint64_t least_cost = UINT64_MAX;
    for (size_t i = 1; i + 1 < life.count; i++) {
        uint64_t gap = moments[i + 1][TIME_MS] - moments[i - 1][TIME_MS];
        uint64_t age = now_ms - moments[i][TIME_MS] + now_ms / 64 + 1;
        uint64_t cost = (gap << (moments[i][RESIDENT] ? 18 : 16)) / age;
        if (cost < least_cost)
            cheapest = i, least_cost = cost;
    }
    life.count--;
    memmove(moments[cheapest], moments[cheapest + 1], (life.count - cheapest) * sizeof *moments);
}

void history_note_memory(const struct subject *subject, const struct residence *residence)
{
    if (!lock_try(&life.lock))
        return;
    const struct statistics *statistics = collector_statistics(subject->collector);
    uint64_t now_ms = (os_now_ns() - life.start_ns) / MS_NS;
    if (life.count == MOST_MOMENTS)
        thin_out(now_ms);
    const uint64_t moment[FIELD_COUNT] = {
        [TIME_MS] = now_ms,
        [HEAP] = statistics->heap_bytes,
        [USED] = statistics->used_bytes,
        [LIVE] = statistics->live_bytes,
        [RECLAIMED] = statistics->reclaimed_bytes,
        [RESIDENT] = residence ? residence_total(residence) : 0,
        [ANONYMOUS] = residence ? residence->bytes[KERNEL_ANONYMOUS] : 0,
    };
    memcpy(moments[life.count++], moment, sizeof moment);
    lock_release(&life.lock);
}

void history_note_cycle(reason failure)
{
    if (!failure) {
        life.cycle_ns = os_now_ns();
        return;
    }
    /* When there is no room, the last place is the latest reason's. */
    size_t i = 0;
    while (i + 1 < MOST_REASONS && life.skips[i].why && life.skips[i].why != failure)
        i++;
    life.skips[i].cycles = life.skips[i].why == failure ? life.skips[i].cycles + 1 : 1;
    life.skips[i].why = failure;
}

size_t history_count_allocated(size_t bytes)
{
    return atomic_fetch_add(&life.allocated_bytes, bytes);
}

void history_describe(struct snapshot_encoder *encoder, const struct subject *subject)
{
    uint64_t cycle_ns = life.cycle_ns, now_ns = os_now_ns();
    describe_counter(encoder, "uptime_ns", now_ns - life.start_ns);
    if (cycle_ns)
        describe_counter(encoder, "last_cycle_age_ns", now_ns - cycle_ns);
    if (life.allocated_bytes)
        describe_counter(encoder, "allocated_bytes", life.allocated_bytes);
    for (size_t i = 0; i < MOST_REASONS && life.skips[i].why; i++) {
        snapshot_put_record(encoder, SNAPSHOT_STAND_DOWN);
        snapshot_put_string(encoder, life.skips[i].why);
        describe_numbers(encoder, life.skips[i].cycles,
                         life.skips[i].why == subject->collector->statistics.skip_reason);
    }
    if (!lock_acquire_until(&life.lock, now_ns + LOCK_PATIENCE_NS))
        return;
    for (size_t i = 0; i < life.count; i++) {
        snapshot_put_record(encoder, SNAPSHOT_MOMENT);
        describe_number_list(encoder, moments[i], FIELD_COUNT);
    }
    lock_release(&life.lock);
}
