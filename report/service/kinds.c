#include "report/service/kinds.h"

#include <stdlib.h>
#include <string.h>

#include "report/support/text.h"

/* The place of that key's item in a list that has `count` of them: `count` itself if it is new. */
static size_t place_for(struct table *places, uint64_t number, const char *text, size_t count)
{
    uint64_t key[] = {number, (uintptr_t)text};
    bool added;
    size_t *place = table_get(places, key, sizeof key, sizeof *place, &added);
    if (added)
        *place = count;
    return *place;
}

kind_list kinds_of(const struct service *service)
{
    struct table present = {0}, places = {0};
    for (size_t i = 0; i < service->members.count; i++) {
        const struct process *process = &service->members.items[i].snapshot.process;
        place_for(&present, process->pid, process->executable, 0);
    }
    kind_list kinds = {0};
    for (size_t i = 0; i < service->members.count; i++) {
        const struct process *process = &service->members.items[i].snapshot.process;
        uint64_t parent[] = {process->parent_pid, (uintptr_t)process->executable};
        bool is_worker = table_find(&present, parent, sizeof parent);
        const char *name =
            text_format("%s%s", text_base_name(process->executable), is_worker ? " workers" : "");
        size_t place = place_for(&places, is_worker, process->executable, kinds.count);
        if (place >= kinds.count)
            ARRAY_APPEND(kinds, (struct kind){name, {.is_recorded = service->is_recorded}});
        ARRAY_APPEND(kinds.items[place].service.members, service->members.items[i]);
    }
    table_free(&present);
    table_free(&places);
    return kinds;
}

void kinds_free(kind_list *kinds)
{
    for (size_t i = 0; i < kinds->count; i++)
        free(kinds->items[i].service.members.items);
    free(kinds->items);
}

/* The others are sums. */
static bool is_maximum(const char *name)
{
    return strcmp(name, "longest_stall_ns") == 0 || strcmp(name, "last_cycle_age_ns") == 0 ||
           strcmp(name, "uptime_ns") == 0 || strcmp(name, "limit_bytes") == 0;
}

static void merge_statistic(struct snapshot *merged, const struct service *service,
                            struct statistic statistic)
{
    for (size_t i = 1; i < service->members.count; i++) {
        const struct snapshot *snapshot = &service->members.items[i].snapshot;
        uint64_t number = service_counter(snapshot, statistic.name);
        if (statistic.word && service_setting(snapshot, statistic.name) != statistic.word)
            statistic.word = text_from("mixed");
        else if (!statistic.word && !is_maximum(statistic.name))
            statistic.number = service_sum(statistic.number, number);
        else if (!statistic.word && number > statistic.number)
            statistic.number = number;
    }
    if (statistic.number != UNKNOWN)
        ARRAY_APPEND(merged->statistics, statistic);
}

static void merge_stalls(struct snapshot *merged, struct table *places, struct stall_bucket bucket)
{
    size_t place = place_for(places, bucket.from_ns, NULL, merged->stalls.count);
    if (place < merged->stalls.count)
        merged->stalls.items[place].count += bucket.count;
    else
        ARRAY_APPEND(merged->stalls, bucket);
}

static void merge_stand_down(struct snapshot *merged, struct table *places,
                             struct stand_down stand_down)
{
    size_t place =
        place_for(places, stand_down.holds, stand_down.reason, merged->stand_downs.count);
    if (place < merged->stand_downs.count)
        merged->stand_downs.items[place].cycles += stand_down.cycles;
    else
        ARRAY_APPEND(merged->stand_downs, stand_down);
}

static int compare_stalls(const void *left, const void *right)
{
    return COMPARE(((const struct stall_bucket *)left)->from_ns,
                   ((const struct stall_bucket *)right)->from_ns);
}

struct snapshot kinds_merge(const struct service *service)
{
    const struct snapshot *first = &service->members.items[0].snapshot;
    size_t leader = 0;
    while (leader + 1 < service->members.count &&
           service->members.items[leader].life == LIFE_REPLACED)
        leader++;
    struct snapshot merged = {.fd = -1, .process = service->members.items[leader].snapshot.process};
    struct table places = {0};
    for (size_t i = 0; i < first->statistics.count; i++)
        merge_statistic(&merged, service, first->statistics.items[i]);
    for (size_t i = 0; i < service->members.count; i++) {
        const struct snapshot *snapshot = &service->members.items[i].snapshot;
        for (size_t j = 0; j < snapshot->stalls.count; j++)
            merge_stalls(&merged, &places, snapshot->stalls.items[j]);
        for (size_t j = 0; j < snapshot->stand_downs.count; j++)
            merge_stand_down(&merged, &places, snapshot->stand_downs.items[j]);
        for (size_t j = 0; j < snapshot->precise_heaps.count; j++)
            ARRAY_APPEND(merged.precise_heaps, snapshot->precise_heaps.items[j]);
    }
    ARRAY_SORT(merged.stalls, compare_stalls);
    table_free(&places);
    return merged;
}
