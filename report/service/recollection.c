#include "report/service/recollection.h"

#include "report/support/text.h"

/* A process that ends with a smaller heap, never having had a cycle, is no gap. */
#define MUCH_BYTES ((uint64_t)8 << 20)

static void add_holdings(struct findings *findings, const struct member *member)
{
    struct amount seen = {0};
    for (size_t i = 0; i < member->holdings.count; i++) {
        const struct holding *holding = &member->holdings.items[i];
        struct group *group = profile_group(&findings->live, holding->stack, false);
        amount_add(&group->seen, holding->seen);
        amount_add(&seen, holding->seen);
        group->estimate.bytes += (double)holding->estimate.bytes;
        group->estimate.blocks += (double)holding->estimate.blocks;
    }
    uint64_t used = snapshot_counter(&member->snapshot, "used_bytes");
    profile_group(&findings->live, stack_intern(NULL, 0), false)->seen.bytes +=
        used > seen.bytes ? used - seen.bytes : 0;
}

/* Why the process may have lost what its record does not show, or null. */
static const char *blind_spot(const struct snapshot *snapshot)
{
    const char *mode = service_setting(snapshot, "mode"), *reason = service_stand_down(snapshot);
    if (mode && mode != text_from("collect"))
        return text_format("it ran with mode=%s, which reclaims nothing", mode);
    if (reason)
        return text_format("its last cycle was skipped, since %s", reason);
    return snapshot_counter(snapshot, "cycles") ? NULL : "it completed no cycle";
}

static void add_records(struct findings *findings, const struct service *service)
{
    bool any_examined = false;
    for (size_t i = 0; i < service->members.count; i++) {
        const struct member *member = &service->members.items[i];
        const char *why = blind_spot(&member->snapshot);
        any_examined |= !why;
        if (why && (service->members.count == 1 ||
                    snapshot_counter(&member->snapshot, "used_bytes") >= MUCH_BYTES))
            findings_add_gap(
                findings,
                text_format("%s: %s", findings_process_label(&member->snapshot.process), why));
        if (member->life == LIFE_RUNNING || member->life == LIFE_KILLED ||
            service->members.count == 1)
            add_holdings(findings, member);
    }
    if (!any_examined && findings->incomplete.count == 0)
        findings_add_gap(findings, "no process completed a cycle that reclaims");
}

void recollection_add(struct findings *findings, const struct service *service)
{
    for (size_t i = 0; i < service->absentees.count; i++)
        findings_add_gap(findings, service->absentees.items[i].reason);
    findings->recorded = service->is_recorded;
    if (service->is_recorded)
        add_records(findings, service);
    findings->timelines = timelines_of(service);
}
