#include "report/service/timeline.h"

#include <stdlib.h>

#include "report/service/kinds.h"

enum { MOST_POINTS = 400, GRACE_MS = 2000 };

static uint64_t start_ms(const struct member *member)
{
    const struct snapshot *snapshot = &member->snapshot;
    return (snapshot->process.time_ns - snapshot_counter(snapshot, "uptime_ns")) / 1000000;
}

static void add_known(uint64_t *total, uint64_t bytes)
{
    if (bytes != UNKNOWN)
        *total = *total == UNKNOWN ? bytes : service_sum(*total, bytes);
}

/* The resident size is measured less often, and is taken to move with the heap in between. */
static uint64_t resident_at(const struct member *member, size_t index)
{
    const struct moment *moments = member->moments.items;
    size_t known = index;
    while (known > 0 && moments[known].resident_bytes == UNKNOWN)
        known--;
    uint64_t sum = service_sum(moments[known].resident_bytes, moments[index].heap_bytes);
    return sum == UNKNOWN || sum < moments[known].heap_bytes ? moments[known].resident_bytes
                                                             : sum - moments[known].heap_bytes;
}

static void add_member(struct point *point, const struct member *member)
{
    const struct moment *moments = member->moments.items;
    size_t count = member->moments.count;
    if (point->time_ms < start_ms(member))
        return;
    uint64_t time_ms = point->time_ms - start_ms(member);
    size_t rank = memory_rank(moments, count, sizeof *moments, time_ms);
    if (rank == 0)
        return;
    const struct moment *moment = &moments[rank - 1];
    add_known(&point->reclaimed_bytes, moment->reclaimed_bytes);
    /* Nothing says when it was killed, and a record is written only as the process allocates. */
    bool stays = member->life != LIFE_EXITED && member->life != LIFE_REPLACED;
    if (time_ms > moments[count - 1].time_ms + (stays ? GRACE_MS : 0) &&
        member->life != LIFE_RUNNING)
        return;
    add_known(&point->resident_bytes, resident_at(member, rank - 1));
    add_known(&point->heap_bytes, moment->heap_bytes);
    add_known(&point->live_bytes, moment_live_bytes(moment));
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct timeline timeline_of(const struct kind *kind)
{
    const struct service *service = &kind->service;
    struct timeline timeline = {kind->name, .process_count = service->members.count};
    ARRAY(uint64_t) times = {0};
    for (size_t i = 0; i < service->members.count; i++) {
        const struct member *member = &service->members.items[i];
        timeline.killed_count += member->life == LIFE_KILLED;
        for (size_t j = 0; j < member->moments.count; j++)
            ARRAY_APPEND(times, start_ms(member) + member->moments.items[j].time_ms);
    }
    ARRAY_SORT(times, compare_times);
    size_t count = times.count < MOST_POINTS ? times.count : MOST_POINTS;
    for (size_t i = 0; count > 1 && i < count; i++) {
        struct point point = {times.items[i * (times.count - 1) / (count - 1)], UNKNOWN, UNKNOWN,
                              UNKNOWN, UNKNOWN};
        for (size_t j = 0; j < service->members.count; j++)
            add_member(&point, &service->members.items[j]);
        ARRAY_APPEND(timeline.points, point);
    }
    free(times.items);
    return timeline;
}

static uint64_t peak_bytes(const struct timeline *timeline)
{
    uint64_t peak = 0;
    for (size_t i = 0; i < timeline->points.count; i++) {
        uint64_t bytes = timeline->points.items[i].heap_bytes;
        peak = bytes != UNKNOWN && bytes > peak ? bytes : peak;
    }
    return peak;
}

static int compare_peaks(const void *left, const void *right)
{
    return COMPARE(peak_bytes(right), peak_bytes(left));
}

timeline_list timelines_of(const struct service *service)
{
    timeline_list timelines = {0};
    kind_list kinds = kinds_of(service);
    for (size_t i = 0; i < kinds.count; i++) {
        struct timeline timeline = timeline_of(&kinds.items[i]);
        if (timeline.points.count > 0)
            ARRAY_APPEND(timelines, timeline);
    }
    kinds_free(&kinds);
    ARRAY_SORT(timelines, compare_peaks);
    return timelines;
}

void timelines_free(timeline_list *timelines)
{
    for (size_t i = 0; i < timelines->count; i++)
        free(timelines->items[i].points.items);
    free(timelines->items);
}
