#include "report/service/verdict.h"

#include <stdlib.h>

#include "report/analysis/findings.h"
#include "report/support/text.h"

bool verdict_applies(const struct service *service)
{
    for (size_t i = 0; i < service->members.count; i++)
        if (service_setting(&service->members.items[i].snapshot, "audit"))
            return true;
    return false;
}

/* At least this. The child of a fork begins with its parent's heap. */
static uint64_t allocated_bytes(const struct member *member)
{
    uint64_t bytes = snapshot_counter(&member->snapshot, "allocated_bytes");
    uint64_t first = member->moments.count ? member->moments.items[0].used_bytes : 0;
    uint64_t used = snapshot_counter(&member->snapshot, "used_bytes");
    return used > first && used - first > bytes ? used - first : bytes;
}

/* Why its audit says too little, or null. */
static const char *obstacle(const struct snapshot *snapshot)
{
    uint64_t cycles = snapshot_counter(snapshot, "cycles");
    const char *reason = service_stand_down(snapshot);
    if (!service_setting(snapshot, "audit"))
        return "it is not being audited, or has an earlier library";
    if (reason && snapshot_counter(snapshot, "skipped") > cycles)
        return text_format("its cycles were skipped, since %s", reason);
    return cycles ? NULL : "it completed no cycle";
}

static void add_exhibit(struct verdict *verdict, struct table *places, const struct member *member,
                        struct evidence evidence)
{
    const void *key[] = {evidence.use, evidence.allocation, evidence.user};
    bool added;
    size_t *place = table_get(places, key, sizeof key, sizeof *place, &added);
    if (added)
        *place = verdict->exhibits.count;
    if (*place < verdict->exhibits.count) {
        verdict->exhibits.items[*place].evidence.count += evidence.count;
        verdict->exhibits.items[*place].process_count++;
    } else {
        ARRAY_APPEND(verdict->exhibits, (struct exhibit){evidence, &member->snapshot.process, 1});
    }
}

static void judge(struct verdict *verdict, const struct member *member)
{
    const struct snapshot *snapshot = &member->snapshot;
    bool unsafe = service_setting(snapshot, "audit") == text_from("unsafe");
    const char *why = unsafe ? NULL : obstacle(snapshot);
    verdict->unsafe += unsafe;
    verdict->judged += !why;
    if (service_setting(snapshot, "audit"))
        verdict->cycles += snapshot_counter(snapshot, "cycles");
    amount_add(&verdict->condemned,
               (struct amount){snapshot_counter(snapshot, "condemned_bytes"),
                               snapshot_counter(snapshot, "condemned_blocks")});
    verdict->watched_bytes += snapshot_counter(snapshot, "condemned_watched_bytes");
    if (why && allocated_bytes(member) >= VERDICT_MUCH_BYTES)
        ARRAY_APPEND(verdict->gaps, text_format("%s allocated %s, and could not be judged: %s",
                                                findings_process_label(&snapshot->process),
                                                text_size(allocated_bytes(member)), why));
}

static int compare_exhibits(const void *left, const void *right)
{
    return COMPARE(((const struct exhibit *)right)->evidence.count,
                   ((const struct exhibit *)left)->evidence.count);
}

struct verdict verdict_of(const struct service *service)
{
    struct verdict verdict = {.processes = service->members.count};
    struct table places = {0};
    for (size_t i = 0; i < service->members.count; i++) {
        const struct member *member = &service->members.items[i];
        judge(&verdict, member);
        for (size_t j = 0; j < member->evidence.count; j++)
            add_exhibit(&verdict, &places, member, member->evidence.items[j]);
    }
    table_free(&places);
    ARRAY_SORT(verdict.exhibits, compare_exhibits);
    for (size_t i = 0; i < service->absentees.count; i++)
        ARRAY_APPEND(verdict.gaps, service->absentees.items[i].reason);
    if (verdict.judged == 0 && verdict.gaps.count == 0)
        ARRAY_APPEND(verdict.gaps, text_from("no process completed a cycle under the audit"));
    verdict.outcome = verdict.unsafe       ? OUTCOME_UNSAFE
                      : verdict.gaps.count ? OUTCOME_INCOMPLETE
                                           : OUTCOME_NO_EVIDENCE;
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    free(verdict->exhibits.items);
    free(verdict->gaps.items);
}

const char *verdict_name(enum outcome outcome)
{
    static const char *const names[] = {"no evidence", "incomplete", "unsafe"};
    return names[outcome];
}
