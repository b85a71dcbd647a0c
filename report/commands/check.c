/* The leak gate. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "format/channel_protocol.h"
#include "report/commands/commands.h"
#include "report/commands/excuses.h"
#include "report/commands/outputs.h"
#include "report/output/ctest.h"
#include "report/output/leaks_json.h"
#include "report/output/leaks_text.h"
#include "report/process/launch.h"
#include "report/process/pools.h"
#include "report/process/watch.h"
#include "report/snapshot/save.h"
#include "report/support/text.h"

#define PREFIX "tracegc: "

struct check {
    const struct request *request;
    struct findings findings;
    struct baseline baseline;
    struct outputs outputs;
    bool saved_any;
};

static bool answer_question(void *context, struct snapshot *snapshot)
{
    struct check *check = context;
    struct findings findings = {.want_lost = true,
                                .suppressions = suppressions_borrow(&check->findings.suppressions)};
    struct failure failure;
    if (!findings_add(&findings, snapshot, &failure))
        findings_add_gap(&check->findings, failure.reason);
    findings_finish(&findings, &check->baseline);
    bool lost = findings.lost.total.blocks > 0;
    if (lost || findings.incomplete.count > 0)
        leaks_text_write(&check->outputs.page, &findings, PREFIX);
    fflush(stderr);
    findings_free(&findings);
    return lost;
}

static void save_at_exit(void *context, struct snapshot *snapshot)
{
    struct check *check = context;
    const char *path = check->request->snapshot;
    if (!path || (snapshot->process.pid != check->findings.pid && !strstr(path, "%p")))
        return;
    struct new_file file;
    struct graph graph;
    struct failure failure;
    file_create(&file, path, 0600);
    file_name_after(&file, snapshot->process.pid);
    if (!graph_read(&graph, snapshot, GRAPH_HOLDERS, &failure) ||
        !save_snapshot(&graph, file.stream, &failure))
        message_die(STATUS_FAILED, "cannot write %s: %s", file.given_path, failure.reason);
    file_commit(&file);
    graph_free(&graph);
    check->saved_any = true;
}

static void prepare(struct check *check)
{
    const struct request *request = check->request;
    char *path = launch_find_program(request->operands[0]);
    excuses_read_suppressions(&check->findings.suppressions, request, path);
    free(path);
    excuses_read_baseline(&check->baseline, request);
    launch_prepare(NULL);
    if (request->given & FLAG(DESCRIPTORS))
        launch_trace_descriptors();
    if (!(request->given & FLAG(NO_UNPOOL)))
        pools_switch_off();
    outputs_open(&check->outputs, request, stderr);
    if (request->snapshot) {
        struct new_file trial;
        file_create(&trial, request->snapshot, 0600);
        file_discard(&trial);
    }
}

static uint32_t wishes_of(const struct request *request)
{
    return (request->given & (FLAG(HTML) | FLAG(SNAPSHOT)) ? CHANNEL_WISH_GRAPH : 0) |
           (request->given & FLAG(HEAP_PROFILE) ? CHANNEL_WISH_HEAP_PROFILE : 0) |
           (request->given & FLAG(DESCRIPTORS) ? CHANNEL_WISH_DESCRIPTORS : 0);
}

static void write_text(struct check *check)
{
    struct page page = check->outputs.page;
    FILE *log = check->outputs.files[FLAG_LOG_FILE].stream;
    if (log) {
        leaks_text_write_verdict(&page, &check->findings, PREFIX);
        page.stream = log;
        page.color = false;
    }
    leaks_text_write(&page, &check->findings, PREFIX);
    if (log)
        ctest_write_defects(log, &check->findings);
    if (check->request->snapshot && !check->saved_any)
        message_note("not writing %s, since the program was not checked", check->request->snapshot);
}

/* So that whoever waits for us sees what they would have seen of the program. */
static int die_of_signal(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}

int command_check(const struct request *request)
{
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
    bool page = request->outputs[FLAG_HTML];
    struct check check = {
        request, .findings = {.want_lost = true,
                              .want_live = page,
                              .want_retention = page,
                              .program = text_from(text_base_name(request->operands[0])),
                              .conduct.has_descriptors = request->given & FLAG(DESCRIPTORS)}};
    struct findings *findings = &check.findings;
    bool accepts = request->given & (FLAG(WRITE_BASELINE) | FLAG(MERGE_BASELINE));
    int leak_status = accepts ? 0 : excuses_leak_status();
    prepare(&check);

    watch_program(&(struct watch_plan){request->operands, request->linger_seconds,
                                       &request->selection, wishes_of(request),
                                       !(request->given & FLAG(NO_UNPOOL)),
                                       .question = answer_question, .finished = save_at_exit,
                                       .context = &check},
                  findings);
    findings_finish(findings, &check.baseline);
    write_text(&check);
    leaks_json_write(check.outputs.files[FLAG_JSON].stream, findings);
    outputs_put_findings(&check.outputs, findings, true);
    outputs_commit(&check.outputs);

    bool lost = findings->lost.total.blocks > 0, complete = findings->incomplete.count == 0;
    int wait_status = findings->wait_status;
    findings_free(findings);
    baseline_free(&check.baseline);
    if (lost && leak_status != 0)
        return leak_status;
    if (WIFSIGNALED(wait_status))
        return die_of_signal(WTERMSIG(wait_status));
    return WEXITSTATUS(wait_status) == 0 && !complete ? STATUS_INCOMPLETE
                                                      : WEXITSTATUS(wait_status);
}
