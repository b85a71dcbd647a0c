/* The commands that show how processes are doing. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "report/commands/commands.h"
#include "report/commands/outputs.h"
#include "report/commands/sources.h"
#include "report/output/account_text.h"
#include "report/output/prometheus.h"
#include "report/output/service_json.h"
#include "report/output/service_text.h"
#include "report/output/stats_text.h"
#include "report/process/presence.h"
#include "report/service/health.h"
#include "report/service/kinds.h"
#include "report/service/recollection.h"
#include "report/support/text.h"

enum {
    MORE_LOOKS = 4,
    LOOK_GAP_MS = 400,
    LIST_PATIENCE_MS = 3000,
    LINES_BETWEEN_HEADINGS = 20,
};

static const struct gathering of_statistics = {.question.request = CHANNEL_REQUEST_STATISTICS};

static bool needs_more_looks(const struct service *service)
{
    for (size_t i = 0; !service->is_recorded && i < service->members.count; i++)
        if (service->members.items[i].life == LIFE_RUNNING &&
            health_needs_more_looks(&service->members.items[i]))
            return health_of_service(service).condition == CONDITION_OK;
    return false;
}

static int write_health(const struct page *page, const struct service *service)
{
    struct health health = health_of_service(service);
    if (health.condition != CONDITION_OK) {
        page_put(page, INK_BAD, "%s", health_name(health.condition));
        page_put(page, INK_PLAIN, ": %s\n", health.cause);
        return health.condition == CONDITION_UNKNOWN ? STATUS_INCOMPLETE : STATUS_UNHEALTHY;
    }
    if (service->absentees.count > 0) {
        page_put(page, INK_WARNING, "unknown");
        page_put(page, INK_PLAIN, ": %s\n", service->absentees.items[0].reason);
        return STATUS_INCOMPLETE;
    }
    page_put(page, INK_GOOD, "ok");
    page_put(page, INK_PLAIN, ": %s\n", text_count(service->members.count, "process"));
    return STATUS_OK;
}

static bool add_to_findings(void *findings, struct snapshot *snapshot, struct failure *failure)
{
    return findings_add(findings, snapshot, failure);
}

int command_stats(const struct request *request)
{
    bool tree = request->given & FLAG(TREE), wants_health = request->given & FLAG(HEALTH);
    struct outputs outputs;
    struct findings findings = {.want_lost = true, .want_live = true};
    struct gathering plan = of_statistics;
    /* The page shows what was lost too. */
    if (request->outputs[FLAG_HTML])
        plan = (struct gathering){
            {.request = CHANNEL_REQUEST_GRAPH}, add_to_findings, &findings, .wants_members = true};
    outputs_open(&outputs, request, stdout);
    struct gathering gathering = plan;
    struct service *service = &gathering.service;
    sources_gather(&gathering, request->operands[0], tree);
    for (int i = 0; wants_health && !plan.examine && i < MORE_LOOKS && needs_more_looks(service);
         i++) {
        service_free(service);
        poll(NULL, 0, LOOK_GAP_MS);
        gathering = plan;
        sources_gather(&gathering, request->operands[0], tree);
    }

    int status = service->absentees.count ? STATUS_INCOMPLETE : STATUS_OK;
    if (wants_health)
        status = write_health(&outputs.page, service);
    else
        stats_text_write(&outputs.page, service);
    service_json_write_stats(outputs.files[FLAG_JSON].stream, service);
    prometheus_write(outputs.files[FLAG_PROMETHEUS].stream, service);
    outputs_name_after(&outputs, service->members.items[0].snapshot.process.pid);
    if (plan.examine) {
        recollection_add(&findings, service);
        findings_finish(&findings, &(struct baseline){0});
        outputs_put_findings(&outputs, &findings, true);
    }
    outputs_commit(&outputs);
    findings_free(&findings);
    service_free(service);
    return status;
}

int command_ps(const struct request *request)
{
    struct outputs outputs;
    struct gathering gathering = of_statistics;
    gathering.question.patience_ms = LIST_PATIENCE_MS;
    outputs_open(&outputs, request, stdout);
    pid_list all = presence_list("/proc");
    size_t hidden = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct presence presence;
        bool has_library = false;
        if (presence_read(&presence, all.items[i]) == 0 && presence.catches_knocks)
            hidden += presence_find_library(&presence, &has_library) == EACCES;
        if (has_library)
            sources_ask_each(&gathering, &all.items[i], 1);
    }
    free(all.items);
    service_text_write_list(&outputs.page, &gathering.service);
    service_json_write_list(outputs.files[FLAG_JSON].stream, &gathering.service);
    prometheus_write(outputs.files[FLAG_PROMETHEUS].stream, &gathering.service);
    outputs_name_after(&outputs, (uint64_t)getpid());
    outputs_commit(&outputs);
    if (hidden)
        message_note("%s may have the library too: only root can tell",
                     text_count(hidden, "other process"));
    service_free(&gathering.service);
    return STATUS_OK;
}

static void put_watch_line(const struct page *page, const struct service *service)
{
    char clock[16];
    strftime(clock, sizeof clock, "%T", localtime(&(time_t){time(NULL)}));
    struct snapshot merged = kinds_merge(service);
    struct account account = account_of_service(service);
    enum condition condition = health_of_service(service).condition;
    const char *mode = service_setting(&merged, "mode");
    page_put(page, INK_PLAIN, "%-8s %10s %10s %10s %10s %10s %7s %9s  %-7s ", clock,
             account_text_size(account.resident_bytes),
             text_size(snapshot_counter(&merged, "heap_bytes")),
             account_text_size(account.bytes[PART_LIVE]),
             account_text_size(account.bytes[PART_OTHER_ANONYMOUS]),
             text_size(snapshot_counter(&merged, "reclaimed_bytes")),
             text_number(snapshot_counter(&merged, "cycles")),
             text_duration(snapshot_counter(&merged, "longest_stall_ns")), mode ? mode : "unknown");
    page_put(page, condition == CONDITION_OK ? INK_GOOD : INK_BAD, "%s", health_name(condition));
    page_put(page, INK_PLAIN, "\n");
    snapshot_free(&merged);
}

static void ask_again(struct gathering *gathering, pid_t pid, bool tree)
{
    pid_list pids = tree ? presence_tree(pid) : (pid_list){&pid, 1, 1};
    service_free(&gathering->service);
    *gathering = of_statistics;
    sources_ask_each(gathering, pids.items, pids.count);
    if (tree)
        free(pids.items);
}

int command_watch(const struct request *request)
{
    bool tree = request->given & FLAG(TREE);
    pid_t pid = sources_pid(request->operands[0]);
    struct outputs outputs;
    struct gathering gathering = of_statistics;
    const struct service *service = &gathering.service;
    outputs_open(&outputs, request, stdout);
    sources_gather(&gathering, request->operands[0], tree);
    for (uint64_t line = 0; service->members.count + service->absentees.count > 0;) {
        if (line % LINES_BETWEEN_HEADINGS == 0)
            page_put(&outputs.page, INK_FAINT, "%-8s %10s %10s %10s %10s %10s %7s %9s  %-7s %s\n",
                     "TIME", "RESIDENT", "HEAP", "LIVE", "OUTSIDE", "RECLAIMED", "CYCLES",
                     "MAX STALL", "MODE", "HEALTH");
        if (service->members.count > 0)
            put_watch_line(&outputs.page, service);
        if (service->absentees.count > 0)
            page_put_gaps(&outputs.page, &service->absentees.items[0].reason, 1);
        if (fflush(stdout) != 0 || ++line == request->rows)
            break;
        poll(NULL, 0, request->interval_ms);
        ask_again(&gathering, pid, tree);
    }
    if (service->members.count + service->absentees.count == 0)
        message_note("process %d has exited, or no longer has the library", pid);
    service_free(&gathering.service);
    return STATUS_OK;
}
