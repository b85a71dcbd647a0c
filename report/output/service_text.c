#include "report/output/service_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/output/account_text.h"
#include "report/service/health.h"
#include "report/service/kinds.h"
#include "report/support/text.h"

enum { HELD_STACKS_SHOWN = 3 };

static uint64_t sum_of(const struct service *service, const char *name)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < service->members.count; i++)
        sum = service_sum(sum, snapshot_counter(&service->members.items[i].snapshot, name));
    return sum;
}

static void put_heading(const struct page *page)
{
    page_put(page, INK_FAINT, "%8s %10s %10s %10s %7s  %-7s %-10s  %s\n", "PID", "RESIDENT", "HEAP",
             "RECLAIMED", "CYCLES", "MODE", "HEALTH", "COMMAND");
}

static void put_figures(const struct page *page, enum ink ink, const char *first,
                        const struct service *service)
{
    struct snapshot merged = kinds_merge(service);
    const char *mode = service_setting(&merged, "mode");
    enum condition condition = health_of_service(service).condition;
    page_put(page, ink, "%8s %10s %10s %10s %7s  %-7s ", first,
             account_text_size(account_of_service(service).resident_bytes),
             text_size(sum_of(service, "heap_bytes")),
             text_size(sum_of(service, "reclaimed_bytes")), text_number(sum_of(service, "cycles")),
             mode ? mode : "unknown");
    page_put(page, condition == CONDITION_OK ? INK_GOOD : INK_BAD, "%-10s  ",
             health_name(condition));
    snapshot_free(&merged);
}

static void put_member(const struct page *page, struct member *member, bool is_recorded)
{
    const struct process *process = &member->snapshot.process;
    put_figures(page, INK_PLAIN, text_format("%" PRIu64, process->pid),
                &(struct service){.members = {member, 1, 1}});
    if (is_recorded)
        page_put(page, member->life == LIFE_KILLED ? INK_BAD : INK_FAINT, "[%s] ",
                 service_life_name(member->life));
    page_put(page, INK_PLAIN, "%s\n", process->command_line);
}

/* What was killed is what a reader of records looks for. */
static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = COMPARE(b->life == LIFE_KILLED, a->life == LIFE_KILLED);
    if (!order)
        order = COMPARE(snapshot_counter(&b->snapshot, "heap_bytes"),
                        snapshot_counter(&a->snapshot, "heap_bytes"));
    return order ? order : COMPARE(a->snapshot.process.pid, b->snapshot.process.pid);
}

void service_text_write_kinds(const struct page *page, const struct service *service)
{
    kind_list kinds = kinds_of(service);
    page_put(page, INK_PLAIN, "\n");
    put_heading(page);
    for (size_t i = 0; i < kinds.count; i++) {
        struct service *like = &kinds.items[i].service;
        if (like->members.count > 1) {
            put_figures(page, INK_STRONG, "", like);
            page_put(page, INK_STRONG, "%s, %s\n", kinds.items[i].name,
                     text_count(like->members.count, "process"));
        }
        ARRAY_SORT(like->members, compare_members);
        for (size_t j = 0; j < like->members.count && j < page->rows; j++)
            put_member(page, &like->members.items[j], service->is_recorded);
        if (like->members.count > page->rows)
            page_put(page, INK_FAINT, "%8s and %s; --rows 0 shows all\n", "",
                     text_count(like->members.count - page->rows, "smaller process"));
    }
    kinds_free(&kinds);
}

void service_text_write_list(const struct page *page, const struct service *service)
{
    put_heading(page);
    for (size_t i = 0; i < service->members.count; i++)
        put_member(page, &service->members.items[i], false);
    for (size_t i = 0; i < service->absentees.count; i++) {
        const struct absentee *absentee = &service->absentees.items[i];
        page_put(page, INK_WARNING, "%8" PRIu64 " %10s %10s %10s %7s  %-7s %-10s  %s\n",
                 absentee->pid, "?", "?", "?", "?", "?", "unknown", absentee->reason);
    }
}

static void put_stack(const struct page *page, const char *title, const struct stack *stack,
                      const char *excuse)
{
    page_put(page, INK_PLAIN, stack->count ? "  %s:\n" : "  %s an unknown place: ", title);
    if (stack->count)
        page_put_stack(page, stack);
    else
        page_put(page, INK_PLAIN, "%s.\n", excuse);
}

static void put_exhibit(const struct page *page, const struct exhibit *exhibit)
{
    const struct evidence *evidence = &exhibit->evidence;
    page_put(page, INK_STRONG, "\nHidden pointer: %s of a condemned block of %s", evidence->use,
             text_count(evidence->block_bytes, "byte"));
    page_put(page, INK_PLAIN, ", %s, in %s", text_count(evidence->count, "time"),
             findings_process_label(exhibit->process));
    if (exhibit->process_count > 1)
        page_put(page, INK_PLAIN, " and %s", text_count(exhibit->process_count - 1, "other"));
    page_put(page, INK_PLAIN, "\n");
    put_stack(page, "Allocated at", evidence->allocation,
              "only with sample=1 has every block a stack");
    put_stack(page, "Used at", evidence->user, "the next cycle saw that it had happened");
}

static void put_outcome(const struct page *page, const struct verdict *verdict, const char *prefix)
{
    const char *all = text_count(verdict->processes, "process");
    page_put(page, INK_PLAIN, "%s", prefix);
    if (verdict->outcome == OUTCOME_UNSAFE)
        page_put(page, INK_BAD, "audit: unsafe: hidden pointers in %s of %s",
                 text_number(verdict->unsafe), all);
    else if (verdict->outcome == OUTCOME_INCOMPLETE)
        page_put(page, INK_WARNING, "audit: no verdict: %s of %s judged",
                 text_number(verdict->judged), all);
    else
        page_put(page, INK_GOOD, "audit: no evidence of hidden pointers: %s of %s judged",
                 text_number(verdict->judged), all);
    page_put(page, INK_PLAIN, "; %s condemned %s", text_count(verdict->cycles, "cycle"),
             page_amount(verdict->condemned));
    if (verdict->condemned.bytes)
        page_put(page, INK_PLAIN, ", %d%% watched for reads",
                 (int)(100.0 * (double)verdict->watched_bytes / (double)verdict->condemned.bytes));
    page_put(page, INK_PLAIN, "\n");
}

void service_text_write_verdict(const struct page *page, const struct verdict *verdict,
                                const char *prefix)
{
    put_outcome(page, verdict, prefix);
    page_put_gaps(page, verdict->gaps.items, verdict->gaps.count);
    for (size_t i = 0; i < verdict->exhibits.count && i < page->rows; i++)
        put_exhibit(page, &verdict->exhibits.items[i]);
    if (page->rows > 0)
        page_put_omitted(page, verdict->exhibits.count, "hidden pointer");
}

void service_text_write_held(const struct page *page, const struct findings *findings)
{
    const struct profile *held = &findings->live;
    size_t shown = page->rows == UINT64_MAX ? SIZE_MAX : HELD_STACKS_SHOWN;
    for (size_t i = 0; i < held->groups.count && i < shown; i++) {
        const struct group *group = held->groups.items[i];
        page_put(page, INK_STRONG, "\nStill allocated at the last record, reachable or not: %s",
                 group_is_estimate(group) ? page_rough_amount(group_amount(group))
                                          : page_amount(group->seen));
        page_put(page, INK_PLAIN, ", from:\n");
        page_put_stack(page, group->stack);
    }
}
