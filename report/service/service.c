#include "report/service/service.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/snapshot/records.h"
#include "report/support/text.h"
#include "report/symbols/symbols.h"

static uint64_t zero_as_unknown(uint64_t number)
{
    return number ? number : UNKNOWN;
}

static void read_moment(struct member *member, struct record *record)
{
    struct moment moment;
    moment.time_ms = record_number(record);
    moment.heap_bytes = record_number(record);
    moment.used_bytes = record_number(record);
    moment.live_bytes = record_number(record);
    moment.reclaimed_bytes = record_number(record);
    moment.resident_bytes = zero_as_unknown(record_number(record));
    moment.anonymous_bytes = zero_as_unknown(record_number(record));
    size_t count = member->moments.count;
    record->bad |= count > 0 && moment.time_ms < member->moments.items[count - 1].time_ms;
    ARRAY_APPEND(member->moments, moment);
}

static const struct stack *read_stack(struct member *member, struct record *record)
{
    return symbols_site(&member->snapshot, snapshot_site(&member->snapshot, record_number(record)));
}

static void read_holding(struct member *member, struct record *record)
{
    struct holding holding = {.stack = read_stack(member, record)};
    holding.seen.blocks = record_number(record);
    holding.seen.bytes = record_number(record);
    holding.estimate.blocks = record_number(record);
    holding.estimate.bytes = record_number(record);
    ARRAY_APPEND(member->holdings, holding);
}

static void read_evidence(struct member *member, struct record *record)
{
    struct evidence evidence = {.use = record_text(record)};
    evidence.count = record_number(record);
    evidence.block_bytes = record_number(record);
    evidence.allocation = read_stack(member, record);
    evidence.user = read_stack(member, record);
    ARRAY_APPEND(member->evidence, evidence);
}

static void read_record(void *member, struct record *record)
{
    if (record->tag == SNAPSHOT_MOMENT)
        read_moment(member, record);
    else if (record->tag == SNAPSHOT_HELD)
        read_holding(member, record);
    else if (record->tag == SNAPSHOT_EVIDENCE)
        read_evidence(member, record);
}

static void free_member(struct member *member)
{
    snapshot_free(&member->snapshot);
    free(member->moments.items);
    free(member->holdings.items);
    free(member->evidence.items);
}

bool service_add(struct service *service, struct snapshot *snapshot, enum life life,
                 struct failure *failure)
{
    struct member member = {*snapshot, .life = life};
    if (!records_each(snapshot->fd, read_record, &member, failure)) {
        free_member(&member);
        return false;
    }
    close(snapshot->fd);
    member.snapshot.fd = -1;
    service->is_recorded |= snapshot->process.flags & SNAPSHOT_PROCESS_SUMMARY;
    ARRAY_APPEND(service->members, member);
    return true;
}

void service_add_absentee(struct service *service, uint64_t pid, const char *name,
                          const char *reason)
{
    ARRAY_APPEND(service->absentees, (struct absentee){pid, text_from(name), text_from(reason)});
}

void service_free(struct service *service)
{
    for (size_t i = 0; i < service->members.count; i++)
        free_member(&service->members.items[i]);
    free(service->members.items);
    free(service->absentees.items);
    free(service->unseen.items);
}

static const struct statistic *find_statistic(const struct snapshot *snapshot, const char *name)
{
    for (size_t i = 0; i < snapshot->statistics.count; i++)
        if (strcmp(snapshot->statistics.items[i].name, name) == 0)
            return &snapshot->statistics.items[i];
    return NULL;
}

uint64_t service_counter(const struct snapshot *snapshot, const char *name)
{
    const struct statistic *statistic = find_statistic(snapshot, name);
    return statistic && !statistic->word ? statistic->number : UNKNOWN;
}

const char *service_setting(const struct snapshot *snapshot, const char *name)
{
    const struct statistic *statistic = find_statistic(snapshot, name);
    return statistic ? statistic->word : NULL;
}

const char *service_stand_down(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->stand_downs.count; i++)
        if (snapshot->stand_downs.items[i].holds)
            return snapshot->stand_downs.items[i].reason;
    return NULL;
}

const char *service_life_name(enum life life)
{
    static const char *const names[] = {"running", "exited", "replaced", "killed", "unknown"};
    return names[life];
}
