#include "report/output/leaks_json.h"

#include <sys/wait.h>

enum { PROFILE_STACKS = 100 };

static json_t *json_of_share(struct share *const *share)
{
    json_t *object = json_of_amount((*share)->amount);
    json_set(object, "name", json_string((*share)->test->name));
    return object;
}

static json_t *json_of_leak(const struct findings *findings, const struct group *group)
{
    json_t *leak = json_of_amount(group_amount(group));
    json_set(leak, "kind", json_string(group->indirect ? "indirect" : "direct"));
    json_set(leak, "estimated", json_boolean(group_is_estimate(group)));
    json_set(leak, "seen", json_of_amount(group->seen));
    json_set(leak, "reclaimed", json_of_amount(group->reclaimed));
    json_set(leak, "holds", json_of_amount(group->held));
    json_set(leak, "cycles", json_of_number(group->cycles));
    json_set(leak, "pid", json_of_number(findings->processes.items[group->process].process.pid));
    json_set(leak, "address", group->address ? json_of_address(group->address) : json_null());
    json_set(leak, "fingerprint", json_string(outline_fingerprint_of(group->stack)));
    json_set(leak, "tests", JSON_OF_EACH(group->shares, json_of_share));
    json_set(leak, "stack", json_of_stack(group->stack));
    return leak;
}

static json_t *json_of_examined(const struct examined *examined)
{
    json_t *process = json_of_process(&examined->process);
    json_set(process, "lost", json_of_amount(examined->lost));
    json_set(process, "test", json_pack("s?", examined->process.test));
    return process;
}

static json_t *json_of_rule(const struct rule *rule)
{
    json_t *use = json_of_amount(rule->matched);
    json_set(use, "pattern", json_string(rule->pattern));
    return use;
}

static json_t *json_of_unchecked(const struct unchecked *process)
{
    return json_pack("{s:o, s:s, s:s?, s:s, s:b}", "pid", json_of_number(process->pid), "program",
                     process->program, "test", process->test, "cause", process->cause, "counted",
                     !process->excused);
}

static json_t *json_of_test(void *const *item)
{
    const struct test *test = *item;
    return json_pack("{s:s, s:b, s:b, s:o}", "name", test->name, "marked", test->marked, "complete",
                     !test->gap, "lost", json_of_amount(test->lost));
}

static json_t *json_of_entry(const struct baseline_entry *const *entry)
{
    const struct outline *outline = &(*entry)->outline;
    return json_pack("{s:s, s:o}", "fingerprint", (*entry)->fingerprint, "functions",
                     json_of_texts(outline->names, outline->count));
}

static json_t *json_of_misuse(const struct misuse *misuse)
{
    return json_pack("{s:s, s:s, s:o, s:s?, s:o, s:o, s:o}", "kind",
                     misuse->is_double_free ? "double" : "invalid", "message", misuse->message,
                     "pid", json_of_number(misuse->process.pid), "test", misuse->test, "stack",
                     json_of_stack(misuse->stacks[MISUSE_CALL]), "first_free",
                     json_of_stack(misuse->stacks[MISUSE_FIRST_FREE]), "allocation",
                     json_of_stack(misuse->stacks[MISUSE_ALLOCATION]));
}

static json_t *json_of_descriptor(const struct open_descriptor *open)
{
    return json_pack("{s:o, s:s, s:o, s:s?, s:o}", "number", json_of_number(open->number), "target",
                     open->target, "pid", json_of_number(open->process.pid), "test", open->test,
                     "stack", json_of_stack(open->stack));
}

static json_t *json_of_profile(const struct profile *profile)
{
    json_t *stacks = json_array();
    for (size_t i = 0; i < profile->groups.count && i < PROFILE_STACKS; i++) {
        json_t *entry = json_of_amount(profile->groups.items[i]->seen);
        json_set(entry, "stack", json_of_stack(profile->groups.items[i]->stack));
        json_array_append_new(stacks, entry);
    }
    json_t *object = json_of_amount(profile->total);
    json_set(object, "stack_count", json_of_number(profile->groups.count));
    json_set(object, "stacks", stacks);
    return object;
}

static void set_check_fields(json_t *report, const struct findings *findings)
{
    const struct conduct *conduct = &findings->conduct;
    if (WIFSIGNALED(findings->wait_status))
        json_set(report, "signal", json_integer(WTERMSIG(findings->wait_status)));
    else
        json_set(report, "exit_status", json_integer(WEXITSTATUS(findings->wait_status)));
    json_set(report, "unchecked", JSON_OF_EACH(findings->unchecked, json_of_unchecked));
    json_set(report, "tests", JSON_OF_EACH(findings->tests.all.values, json_of_test));
    json_set(report, "stale_baseline", JSON_OF_EACH(findings->stale, json_of_entry));
    json_set(report, "bad_frees", JSON_OF_EACH(conduct->misuses, json_of_misuse));
    if (conduct->has_descriptors)
        json_set(report, "descriptors", JSON_OF_EACH(conduct->descriptors, json_of_descriptor));
    if (conduct->has_heap_profile) {
        json_t *peak = json_of_profile(&conduct->peak);
        json_set(peak, "pid", json_of_number(conduct->peak_process.pid));
        json_set(report, "peak", peak);
        json_set(report, "allocated", json_of_profile(&conduct->allocated));
    }
}

void leaks_json_write(FILE *stream, const struct findings *findings)
{
    if (!stream)
        return;
    json_t *report = json_start_report(findings->program ? "check" : "leaks",
                                       findings->incomplete.items, findings->incomplete.count);
    json_set(report, "exact", json_boolean(!findings->inexact));
    json_set(report, "unseen", json_of_texts(findings->unseen.items, findings->unseen.count));
    json_set(report, "lost", json_of_amount(findings->lost.total));
    json_set(report, "direct", json_of_amount(findings->direct));
    json_set(report, "indirect", json_of_amount(findings->indirect));
    json_set(report, "reclaimed", json_of_amount(findings->reclaimed));
    json_set(report, "suppressed", json_of_amount(findings->suppressed));
    json_set(report, "in_baseline", json_of_amount(findings->known));
    json_set(report, "reachable", json_of_amount(findings->reachable));
    if (findings->program)
        set_check_fields(report, findings);
    json_set(report, "processes", JSON_OF_EACH(findings->processes, json_of_examined));
    json_set(report, "suppressions", JSON_OF_EACH(findings->suppressions.rules, json_of_rule));
    json_set(report, "rebuilt_baseline", JSON_OF_EACH(findings->rebuilt, json_of_entry));
    json_t *leaks = json_array();
    for (size_t i = 0; i < findings->lost.groups.count; i++)
        json_array_append_new(leaks, json_of_leak(findings, findings->lost.groups.items[i]));
    json_set(report, "leaks", leaks);
    json_finish_report(stream, report);
}
