#include "report/output/service_json.h"

#include <stdlib.h>

#include "report/service/health.h"
#include "report/service/kinds.h"
#include "report/support/text.h"

json_t *service_json_of_figure(uint64_t number)
{
    return number == UNKNOWN ? json_null() : json_of_number(number);
}

json_t *service_json_of_account(const struct account *account)
{
    json_t *parts = json_object();
    for (enum part part = 0; part < PART_COUNT; part++)
        json_set(parts, account_part_key(part), service_json_of_figure(account->bytes[part]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "resident_bytes",
                     service_json_of_figure(account->resident_bytes), "parts", parts, "live_age_ns",
                     service_json_of_figure(account->age_ns), "swapped_bytes",
                     service_json_of_figure(account->swapped_bytes), "descriptors",
                     service_json_of_figure(account->descriptors));
}

static json_t *json_of_stalls(const struct stall_bucket *bucket)
{
    return json_pack("{s:o, s:o, s:o}", "from_ns", json_of_number(bucket->from_ns), "to_ns",
                     json_of_number(bucket->to_ns), "count", json_of_number(bucket->count));
}

static json_t *json_of_stand_down(const struct stand_down *stand_down)
{
    return json_pack("{s:s, s:o, s:b}", "reason", stand_down->reason, "cycles",
                     json_of_number(stand_down->cycles), "current", stand_down->holds);
}

static json_t *json_of_precise_heap(const struct precise_heap *heap)
{
    return json_pack("{s:o, s:s?, s:o, s:o, s:o}", "id", json_of_number(heap->id), "name",
                     *heap->name ? heap->name : NULL, "used_bytes",
                     json_of_number(heap->used_bytes), "mapped_bytes",
                     json_of_number(heap->mapped_bytes), "collections",
                     json_of_number(heap->collections));
}

static json_t *json_of_moment(const struct moment *moment)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "uptime_ms", json_of_number(moment->time_ms),
                     "resident_bytes", service_json_of_figure(moment->resident_bytes), "heap_bytes",
                     json_of_number(moment->heap_bytes), "used_bytes",
                     json_of_number(moment->used_bytes), "live_bytes",
                     service_json_of_figure(moment_live_bytes(moment)), "reclaimed_bytes",
                     json_of_number(moment->reclaimed_bytes));
}

/* What a service, a kind of process and one process all have. */
static json_t *add_sums(json_t *object, const struct service *service)
{
    struct snapshot merged = kinds_merge(service);
    struct account account = account_of_service(service);
    struct health health = health_of_service(service);
    json_t *statistics = json_object();
    for (size_t i = 0; i < merged.statistics.count; i++) {
        const struct statistic *statistic = &merged.statistics.items[i];
        json_set(statistics, statistic->name,
                 statistic->word ? json_string(statistic->word)
                                 : json_of_number(statistic->number));
    }
    json_set(object, "process", json_of_process(&merged.process));
    json_set(object, "statistics", statistics);
    json_set(object, "stalls", JSON_OF_EACH(merged.stalls, json_of_stalls));
    json_set(object, "stand_downs", JSON_OF_EACH(merged.stand_downs, json_of_stand_down));
    json_set(object, "precise_heaps", JSON_OF_EACH(merged.precise_heaps, json_of_precise_heap));
    json_set(object, "memory", service_json_of_account(&account));
    json_set(
        object, "health",
        json_pack("{s:s, s:s?}", "state", health_name(health.condition), "cause", health.cause));
    snapshot_free(&merged);
    return object;
}

static json_t *json_of_member(struct member *member)
{
    json_t *object = add_sums(json_object(), &(struct service){.members = {member, 1, 1}});
    json_set(object, "life", json_string(service_life_name(member->life)));
    json_set(object, "history", JSON_OF_EACH(member->moments, json_of_moment));
    return object;
}

static json_t *json_of_pid(const struct member *member)
{
    return json_of_number(member->snapshot.process.pid);
}

static json_t *json_of_kind(const struct kind *kind)
{
    return add_sums(json_pack("{s:s, s:o}", "name", kind->name, "pids",
                              JSON_OF_EACH(kind->service.members, json_of_pid)),
                    &kind->service);
}

static json_t *json_of_exhibit(const struct exhibit *exhibit)
{
    const struct evidence *evidence = &exhibit->evidence;
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "use", evidence->use, "count",
        json_of_number(evidence->count), "block_bytes", json_of_number(evidence->block_bytes),
        "pid", json_of_number(exhibit->process->pid), "process_count",
        json_of_number(exhibit->process_count), "allocation_stack",
        json_of_stack(evidence->allocation), "use_stack", json_of_stack(evidence->user));
}

static json_t *add_verdict(json_t *object, const struct verdict *verdict)
{
    json_set(object, "verdict", json_string(verdict_name(verdict->outcome)));
    json_set(object, "judged", json_of_number(verdict->judged));
    json_set(object, "unsafe", json_of_number(verdict->unsafe));
    json_set(object, "cycles", json_of_number(verdict->cycles));
    json_set(object, "condemned", json_of_amount(verdict->condemned));
    json_set(object, "watched_bytes", json_of_number(verdict->watched_bytes));
    json_set(object, "evidence", JSON_OF_EACH(verdict->exhibits, json_of_exhibit));
    return object;
}

static json_t *start_report(const char *command, const struct service *service)
{
    ARRAY(const char *) gaps = {0};
    for (size_t i = 0; i < service->absentees.count; i++)
        ARRAY_APPEND(gaps, service->absentees.items[i].reason);
    json_t *report = json_start_report(command, gaps.items, gaps.count);
    free(gaps.items);
    return report;
}

static void finish_report(FILE *stream, json_t *report, const struct service *service)
{
    json_set(report, "processes", JSON_OF_EACH(service->members, json_of_member));
    json_finish_report(stream, report);
}

void service_json_write_stats(FILE *stream, const struct service *service)
{
    if (!stream)
        return;
    json_t *report = add_sums(start_report("stats", service), service);
    if (verdict_applies(service)) {
        struct verdict verdict = verdict_of(service);
        json_set(report, "audit", add_verdict(json_object(), &verdict));
        verdict_free(&verdict);
    }
    json_set(report, "unseen", json_of_texts(service->unseen.items, service->unseen.count));
    kind_list kinds = kinds_of(service);
    json_set(report, "kinds", JSON_OF_EACH(kinds, json_of_kind));
    kinds_free(&kinds);
    finish_report(stream, report, service);
}

void service_json_write_list(FILE *stream, const struct service *service)
{
    if (stream)
        finish_report(stream, start_report("ps", service), service);
}

void service_json_write_verdict(FILE *stream, const struct service *service,
                                const struct verdict *verdict)
{
    if (!stream)
        return;
    json_t *report = json_start_report("audit", verdict->gaps.items, verdict->gaps.count);
    finish_report(stream, add_verdict(report, verdict), service);
}
