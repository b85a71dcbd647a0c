#include "report/analysis/findings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/support/text.h"

const char *findings_process_label(const struct process *process)
{
    return text_format("%s (pid %" PRIu64 ")", text_base_name(process->executable), process->pid);
}

const char *findings_subject(const struct findings *findings)
{
    if (findings->processes.count == 1)
        return findings_process_label(&findings->processes.items[0].process);
    return text_count(findings->processes.count, "process");
}

const char *findings_group_processes(const struct findings *findings, const struct group *group)
{
    const char *first = findings_process_label(&findings->processes.items[group->process].process);
    if (group->process_count == 1)
        return first;
    return text_format("%s and %s", first, text_count(group->process_count - 1, "other"));
}

const char *findings_unchecked_label(const struct unchecked *unchecked)
{
    return text_format("%s (pid %" PRIu64 "%s%s) %s", unchecked->program, unchecked->pid,
                       unchecked->test ? ", in test " : "", unchecked->test ? unchecked->test : "",
                       unchecked->cause);
}

void findings_add_gap(struct findings *findings, const char *reason)
{
    ARRAY_APPEND(findings->incomplete, text_from(reason));
}

void findings_add_unchecked(struct findings *findings, struct unchecked unchecked)
{
    ARRAY_APPEND(findings->unchecked, unchecked);
    if (unchecked.excused)
        return;
    const char *gap = findings_unchecked_label(&unchecked);
    findings_add_gap(findings, gap);
    if (unchecked.test)
        tests_get(&findings->tests, unchecked.test, true)->gap = gap;
}

static void apply_baseline(struct findings *findings, struct baseline *baseline)
{
    baseline_apply(baseline, &findings->lost);
    bool saw_all = findings->program && findings->incomplete.count == 0;
    for (size_t i = 0; i < baseline->entries.count; i++) {
        const struct baseline_entry *entry = &baseline->entries.items[i];
        if (saw_all && baseline_is_stale(entry, findings->program))
            ARRAY_APPEND(findings->stale, entry);
        else if (entry->match == MATCH_REBUILT)
            ARRAY_APPEND(findings->rebuilt, entry);
    }
}

void findings_finish(struct findings *findings, struct baseline *baseline)
{
    apply_baseline(findings, baseline);
    for (size_t i = 0; i < findings->lost.table.values.count; i++) {
        const struct group *group = findings->lost.table.values.items[i];
        if (group->known) {
            amount_add(&findings->known, group->seen);
            continue;
        }
        amount_add(group->indirect ? &findings->indirect : &findings->direct, group->seen);
        amount_add(&findings->reclaimed, group->reclaimed);
    }
    for (size_t i = 0;
         findings->want_retention && findings->processes.count > 1 && i < findings->processes.count;
         i++)
        retention_merge(&findings->merged, &findings->processes.items[i].retention);
    profile_sort(&findings->lost);
    profile_sort(&findings->live);
    tests_finish(&findings->tests);
    conduct_finish(&findings->conduct);
}

const struct row *findings_holders(const struct findings *findings)
{
    return findings->merged.top ? findings->merged.top : findings->processes.items[0].retention.top;
}

void findings_free(struct findings *findings)
{
    retention_free(&findings->merged);
    timelines_free(&findings->timelines);
    for (size_t i = 0; i < findings->processes.count; i++)
        retention_free(&findings->processes.items[i].retention);
    free(findings->processes.items);
    free(findings->unchecked.items);
    free(findings->incomplete.items);
    free(findings->unseen.items);
    free(findings->stale.items);
    free(findings->rebuilt.items);
    tests_free(&findings->tests);
    conduct_free(&findings->conduct);
    suppressions_free(&findings->suppressions);
    profile_free(&findings->lost);
    profile_free(&findings->live);
}
