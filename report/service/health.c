#include "report/service/health.h"

#include <string.h>

#include "report/analysis/findings.h"
#include "report/support/text.h"

/* Memory grows if, over some stretch of time up to now, it rose by at least these, and a part of
 * that in every third of the stretch. The first stretch leaves out the start of the process. */
#define LEAST_RISE_BYTES ((uint64_t)16 << 20)
enum { LEAST_RISE_SHARE = 10, STEPS = 3, LEAST_STEP_SHARE = 10 };
enum { SHORTEST_FIRST_MS = 600, SHORTEST_LATER_MS = 60000, ENOUGH_LOOKS = 5 };

/* UNKNOWN where a moment does not have it. */
typedef uint64_t measure_fn(const struct moment *moment);

struct rise {
    uint64_t bytes; /* 0 for none */
    uint64_t since_ms, duration_ms;
};

static uint64_t beyond(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t in_heap(const struct moment *moment)
{
    return moment->heap_bytes;
}

static uint64_t in_memory(const struct moment *moment)
{
    return moment->anonymous_bytes;
}

static uint64_t live(const struct moment *moment)
{
    return moment->live_bytes;
}

static uint64_t outside_heap(const struct moment *moment)
{
    return moment->anonymous_bytes == UNKNOWN ? UNKNOWN
                                              : beyond(moment->anonymous_bytes, moment->heap_bytes);
}

/* The latest that is known by that time. */
static uint64_t value_at(const struct member *member, measure_fn *measure, uint64_t time_ms)
{
    for (size_t i = member->moments.count; i-- > 0;) {
        const struct moment *moment = &member->moments.items[i];
        if (moment->time_ms <= time_ms && measure(moment) != UNKNOWN)
            return measure(moment);
    }
    return UNKNOWN;
}

static struct rise rise_over(const struct member *member, measure_fn *measure, uint64_t now_ms,
                             uint64_t duration_ms)
{
    uint64_t values[STEPS + 1];
    for (size_t i = 0; i <= STEPS; i++)
        values[i] = value_at(member, measure, now_ms - duration_ms / STEPS * (STEPS - i));
    uint64_t bytes = beyond(values[STEPS], values[0]);
    bool steady = bytes >= LEAST_RISE_BYTES && bytes >= values[0] / LEAST_RISE_SHARE;
    for (size_t i = 0; i < STEPS; i++)
        steady &= beyond(values[i + 1], values[i]) >= bytes / LEAST_STEP_SHARE;
    return (struct rise){steady ? bytes : 0, now_ms - duration_ms, duration_ms};
}

/* With `confirmed`, cycles must have found some of it live: the next may take the rest. */
static struct rise find_rise(const struct member *member, measure_fn *measure, bool confirmed)
{
    size_t first = 0, count = member->moments.count;
    while (first < count && measure(&member->moments.items[first]) == UNKNOWN)
        first++;
    if (first == count)
        return (struct rise){0};
    uint64_t now_ms = member->moments.items[count - 1].time_ms;
    uint64_t duration_ms = (now_ms - member->moments.items[first].time_ms) / 4 * 3;
    for (uint64_t least_ms = SHORTEST_FIRST_MS; duration_ms >= least_ms; duration_ms /= 4) {
        struct rise rise = rise_over(member, measure, now_ms, duration_ms);
        uint64_t live_rise =
            beyond(value_at(member, live, now_ms), value_at(member, live, rise.since_ms));
        if (rise.bytes && (!confirmed || live_rise >= rise.bytes / 4))
            return rise;
        least_ms = SHORTEST_LATER_MS;
    }
    return (struct rise){0};
}

static struct health growing(const char *where, struct rise rise, const char *advice)
{
    return (struct health){CONDITION_GROWING,
                           text_format("grew by %s %s in the last %s%s", text_size(rise.bytes),
                                       where, text_duration(rise.duration_ms * 1000000), advice)};
}

/* Its heap is meant to grow. What it keeps in RAM is not, once that has reached its limit. */
static struct health health_of_shelf(const struct member *member)
{
    const char *trouble = service_setting(&member->snapshot, "shelf_trouble");
    if (trouble)
        return (struct health){CONDITION_STOOD_DOWN, text_format("cannot shelve: %s", trouble)};
    struct rise rise = find_rise(member, in_memory, false);
    if (rise.bytes && value_at(member, in_memory, UINT64_MAX) >
                          snapshot_counter(&member->snapshot, "limit_bytes") + LEAST_RISE_BYTES)
        return growing("in RAM", rise, ", in spite of the shelf");
    return (struct health){CONDITION_OK, NULL};
}

struct health health_of(const struct member *member)
{
    const struct snapshot *snapshot = &member->snapshot;
    const char *mode = service_setting(snapshot, "mode");
    const char *reason = mode == text_from("off") ? NULL : service_stand_down(snapshot);
    if (service_setting(snapshot, "audit") == text_from("unsafe"))
        return (struct health){CONDITION_UNSAFE, "hides pointers, as its audit found"};
    if (reason)
        return (struct health){CONDITION_STOOD_DOWN, text_format("has stood down: %s", reason)};
    if (service_counter(snapshot, "uptime_ns") == UNKNOWN)
        return (struct health){CONDITION_UNKNOWN, "has an earlier library, which keeps no history"};
    if (mode == text_from("shelve"))
        return health_of_shelf(member);
    bool collects = mode == text_from("collect");
    struct rise rise = find_rise(member, in_heap, collects);
    if (rise.bytes)
        return growing("in its heap", rise,
                       collects ? ", and still points to it: see `tracegc top`"
                                : text_format(", with mode=%s", mode ? mode : "unknown"));
    if ((rise = find_rise(member, outside_heap, false)).bytes)
        return growing("outside its heap", rise, ", where no cycle can help");
    return (struct health){CONDITION_OK, NULL};
}

struct health health_of_service(const struct service *service)
{
    struct health worst = {CONDITION_OK, NULL};
    size_t ailing = 0;
    for (size_t i = 0; i < service->members.count; i++) {
        const struct member *member = &service->members.items[i];
        struct health health = health_of(member);
        ailing += health.condition != CONDITION_OK;
        if (health.condition > worst.condition)
            worst = (struct health){health.condition,
                                    text_format("%s %s",
                                                findings_process_label(&member->snapshot.process),
                                                health.cause)};
    }
    if (ailing > 1)
        worst.cause =
            text_format("%s (and %s ailing)", worst.cause, text_count(ailing - 1, "more process"));
    return worst;
}

bool health_needs_more_looks(const struct member *member)
{
    size_t looks = 0;
    for (size_t i = 0; i < member->moments.count; i++)
        looks += outside_heap(&member->moments.items[i]) != UNKNOWN;
    return looks > 0 && looks < ENOUGH_LOOKS &&
           value_at(member, outside_heap, UINT64_MAX) >= LEAST_RISE_BYTES / 4;
}

const char *health_name(enum condition condition)
{
    static const char *const names[CONDITION_COUNT] = {"ok", "unknown", "growing", "stood-down",
                                                       "unsafe"};
    return names[condition];
}
