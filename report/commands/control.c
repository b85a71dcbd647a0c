/* The commands that change what a running process does. */
#include <stdlib.h>
#include <string.h>

#include "format/options.h"
#include "report/commands/commands.h"
#include "report/commands/sources.h"
#include "report/output/page.h"
#include "report/support/text.h"

/* Prints how it went for one process, and returns the status for that. */
typedef int outcome_fn(const char *label, const struct snapshot *before,
                       const struct snapshot *after);

static int ask_member(const struct member *member, struct question question, outcome_fn *outcome)
{
    const struct snapshot *before = &member->snapshot;
    const char *label = findings_process_label(&before->process);
    /* Such a library drops the request without a word. */
    if (service_counter(before, "uptime_ns") == UNKNOWN) {
        message_note("%s has an earlier library, which takes no orders: restart it", label);
        return STATUS_FAILED;
    }
    struct snapshot after;
    struct failure failure;
    if (live_ask(before->live_pid, question, &after, &failure) != LIVE_ANSWERED) {
        message_note("%s", failure.reason);
        return STATUS_FAILED;
    }
    const char *refusal = service_setting(&after, CHANNEL_REFUSAL_SETTING);
    if (refusal)
        message_note("%s refused: %s", label, refusal);
    int status = refusal ? STATUS_FAILED : outcome(label, before, &after);
    snapshot_free(&after);
    return status;
}

static int ask_all(const struct request *request, struct question question, outcome_fn *outcome)
{
    struct gathering gathering = {.question.request = CHANNEL_REQUEST_STATISTICS};
    const struct service *service = &gathering.service;
    sources_pid(request->operands[0]);
    sources_gather(&gathering, request->operands[0], request->given & FLAG(TREE));
    int worst = service->absentees.count ? STATUS_FAILED : STATUS_OK;
    for (size_t i = 0; i < service->absentees.count; i++)
        message_note("%s", service->absentees.items[i].reason);
    for (size_t i = 0; i < service->members.count; i++) {
        int status = ask_member(&service->members.items[i], question, outcome);
        worst = worst == STATUS_FAILED || status == STATUS_OK ? worst : status;
    }
    service_free(&gathering.service);
    return worst;
}

static struct amount change_of(const struct snapshot *before, const struct snapshot *after,
                               const char *bytes, const char *blocks)
{
    return (struct amount){snapshot_counter(after, bytes) - snapshot_counter(before, bytes),
                           snapshot_counter(after, blocks) - snapshot_counter(before, blocks)};
}

static int print_cycle(const char *label, const struct snapshot *before,
                       const struct snapshot *after)
{
    if (service_stand_down(after)) {
        message_note("%s: cycle skipped: %s", label, service_stand_down(after));
        return STATUS_INCOMPLETE;
    }
    if (service_setting(after, "audit"))
        printf("%s: condemned %s\n", label,
               page_amount(change_of(before, after, "condemned_bytes", "condemned_blocks")));
    else
        printf("%s: reclaimed %s; %s is live\n", label,
               page_amount(change_of(before, after, "reclaimed_bytes", "reclaimed_blocks")),
               text_size(snapshot_counter(after, "live_bytes")));
    return STATUS_OK;
}

int command_collect(const struct request *request)
{
    return ask_all(request, (struct question){.request = CHANNEL_REQUEST_COLLECT}, print_cycle);
}

static int print_options(const char *label, const struct snapshot *before,
                         const struct snapshot *after)
{
    (void)before;
    uint64_t limit = snapshot_counter(after, "limit_bytes");
    printf("%s: mode=%s limit=%s sample=%s\n", label, service_setting(after, "mode"),
           limit ? text_size(limit) : "none", text_size(after->process.sample_bytes));
    return STATUS_OK;
}

static struct question parse_setting(const char *setting)
{
    size_t length = strcspn(setting, "=");
    const struct option_entry *entry = options_table;
    while (entry->name &&
           (strlen(entry->name) != length || strncasecmp(entry->name, setting, length) != 0))
        entry++;
    bool is_mode = entry->name && entry->offset == offsetof(struct options, mode);
    bool is_limit = entry->name && entry->offset == offsetof(struct options, limit_bytes);
    bool is_sample = entry->name && entry->offset == offsetof(struct options, sample_bytes);
    if (!setting[length] || !(is_mode || is_limit || is_sample))
        message_die(STATUS_USAGE, "'%s' is none of mode=MODE, limit=SIZE and sample=SIZE", setting);
    struct options options = {0};
    const char *value = setting + length + 1;
    const char *expected = options_set(&options, entry, (struct option_text){value, strlen(value)});
    if (expected)
        message_die(STATUS_USAGE, "%s needs %s, not '%s'", entry->name, expected, value);
    if (is_mode)
        return (struct question){CHANNEL_REQUEST_SET_MODE, .value = options.mode};
    if (is_limit)
        return (struct question){CHANNEL_REQUEST_SET_LIMIT, .value = options.limit_bytes};
    return (struct question){CHANNEL_REQUEST_SET_SAMPLE, .value = options.sample_bytes};
}

int command_set(const struct request *request)
{
    return ask_all(request, parse_setting(request->operands[1]), print_options);
}
