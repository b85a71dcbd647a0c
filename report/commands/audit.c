/* `tracegc audit`. Each process leaves its evidence in a record, which outlasts it and its rights.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "report/commands/commands.h"
#include "report/commands/outputs.h"
#include "report/commands/sources.h"
#include "report/output/service_json.h"
#include "report/output/service_text.h"
#include "report/process/drop_box.h"
#include "report/process/launch.h"
#include "report/process/pools.h"
#include "report/process/presence.h"
#include "report/process/supervisor.h"
#include "report/support/text.h"

/* A process that allocates little is asked for cycles, so that what it hid is condemned and what it
 * wrote is seen. The rounds take at most one part in TIME_SHARE of the time. */
enum { LEAST_ROUND_GAP_MS = 1000, TIME_SHARE = 20, PATIENCE_MS = 1000 };

#define FOLDER_WORD "tracegc-audit"

struct audit {
    struct supervisor supervisor;
    struct gathering gathering;
    struct table strangers; /* the pids of those that are large and not audited */
    uint64_t next_round_ms;
    bool told_of_orphans;
};

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void note_stranger(struct audit *audit, const struct presence *presence)
{
    bool added;
    if (presence->bytes[KERNEL_ANONYMOUS] < VERDICT_MUCH_BYTES)
        return;
    table_get(&audit->strangers, &presence->pid, sizeof presence->pid, 1, &added);
    if (added)
        service_add_absentee(
            &audit->gathering.service, (uint64_t)presence->pid, presence->name,
            text_format("%s (pid %d) holds %s, and could not be judged: it has not loaded the "
                        "library, or has options of its own",
                        presence->name, presence->pid,
                        text_size(presence->bytes[KERNEL_ANONYMOUS])));
}

static bool answers_as_audited(pid_t pid, enum channel_request request, bool *is_stranger)
{
    struct snapshot snapshot;
    struct failure failure;
    enum live_result result =
        live_ask(pid, (struct question){request, .patience_ms = PATIENCE_MS}, &snapshot, &failure);
    *is_stranger = result == LIVE_WITHOUT_LIBRARY;
    if (result != LIVE_ANSWERED)
        return false;
    *is_stranger = !service_setting(&snapshot, "audit");
    snapshot_free(&snapshot);
    return !*is_stranger;
}

static void ask_for_cycles(struct audit *audit)
{
    uint64_t start_ms = now_ms();
    pid_list tree = presence_tree(getpid());
    for (size_t i = 1; i < tree.count; i++) {
        struct presence presence;
        bool is_stranger = false;
        if (presence_read(&presence, tree.items[i]) == 0 && !presence_is_newborn(presence.pid) &&
            answers_as_audited(presence.pid, CHANNEL_REQUEST_STATISTICS, &is_stranger))
            answers_as_audited(presence.pid, CHANNEL_REQUEST_COLLECT, &is_stranger);
        if (is_stranger)
            note_stranger(audit, &presence);
    }
    free(tree.items);
    uint64_t gap_ms = (now_ms() - start_ms) * TIME_SHARE;
    audit->next_round_ms = now_ms() + (gap_ms > LEAST_ROUND_GAP_MS ? gap_ms : LEAST_ROUND_GAP_MS);
}

static void tick(void *context)
{
    struct audit *audit = context;
    if (now_ms() < audit->next_round_ms)
        return;
    if (audit->supervisor.child_ended && !audit->told_of_orphans) {
        message_note("%s has left processes running: the audit goes on until they end, or pid %d "
                     "gets a signal to pass on to them",
                     audit->supervisor.program[0], getpid());
        audit->told_of_orphans = true;
    }
    ask_for_cycles(audit);
}

static bool asks_to_end(int number)
{
    return number == SIGTERM || number == SIGINT || number == SIGQUIT;
}

/* The last look for writes, which a process that dies of the signal would not take. */
static void before_signal(void *audit, int number)
{
    if (asks_to_end(number))
        ask_for_cycles(audit);
}

/* The user's flags may choose the sampling, but not the mode or the folder. */
static struct drop_box prepare_environment(const struct request *request)
{
    const char *given = request->library_settings ? request->library_settings : "";
    if (strncmp(given, "record=", strlen("record=")) == 0 || strstr(given, ":record="))
        message_die(STATUS_USAGE,
                    "the audit keeps its own records; to keep yours, use `tracegc run "
                    "--audit --record DIR` and then `tracegc audit DIR`");
    if (strchr(launch_temporary_folder(), ':'))
        message_die(STATUS_FAILED,
                    "an option cannot hold the colon in TMPDIR: set it to another place");
    if (request->given & FLAG(UNPOOL))
        pools_switch_off();
    struct drop_box box = drop_box_make(FOLDER_WORD);
    char *settings =
        memory_format("sample=1:%s:mode=audit:supervised=1:record=%s", given, box.path);
    launch_prepare(settings);
    free(settings);
    return box;
}

/* Returns the status that the program's own end calls for. */
static int run_program(struct audit *audit, const struct request *request)
{
    struct drop_box box = prepare_environment(request);
    const char *obstacle = launch_obstacle(request->operands[0]);
    if (obstacle)
        service_add_absentee(&audit->gathering.service, 0, NULL,
                             text_format("%s %s", request->operands[0], obstacle));
    audit->next_round_ms = now_ms() + LEAST_ROUND_GAP_MS;
    audit->supervisor = (struct supervisor){
        request->operands,
        request->given & FLAG(LINGER) ? request->linger_seconds : UINT64_MAX,
        .signals_orphans = true,
        .tick = tick,
        .before_signal = before_signal,
        .context = audit,
    };
    supervisor_run(&audit->supervisor);
    if (audit->supervisor.left_running)
        ask_for_cycles(audit);
    sources_read_folder(&audit->gathering, box.path, true);
    drop_box_remove(&box);
    int status = audit->supervisor.wait_status;
    if (WIFSIGNALED(status))
        return asks_to_end(WTERMSIG(status)) ? STATUS_OK : 128 + WTERMSIG(status);
    return WEXITSTATUS(status);
}

/* A lone pid or folder, with no -- before it, is to be asked and not run. */
static bool is_question(const struct request *request)
{
    char **operands = request->operands;
    struct stat status;
    return !operands[1] && strcmp(operands[-1], "--") != 0 &&
           (sources_is_pid(operands[0]) ||
            (stat(operands[0], &status) == 0 && S_ISDIR(status.st_mode)));
}

/* The records of a running `tracegc audit` have the processes that have ended too. */
static char *folder_of_audit(pid_t pid)
{
    pid_list tree = presence_tree(pid);
    char *folder = NULL;
    for (size_t i = 1; !folder && i < tree.count; i++)
        folder = presence_mapped_file(tree.items[i], "/" FOLDER_WORD "-");
    free(tree.items);
    if (folder)
        *strrchr(folder, '/') = '\0';
    return folder;
}

static void ask(struct gathering *gathering, const char *target)
{
    char *folder = sources_is_pid(target) ? folder_of_audit(sources_pid(target)) : NULL;
    if (folder)
        sources_read_folder(gathering, folder, true);
    else
        sources_gather(gathering, target, sources_is_pid(target));
    free(folder);
}

int command_audit(const struct request *request)
{
    struct audit audit = {.gathering.question.request = CHANNEL_REQUEST_STATISTICS};
    struct outputs outputs;
    bool asks = is_question(request);
    int status = STATUS_OK;
    outputs_open(&outputs, request, asks ? stdout : stderr);
    if (asks)
        ask(&audit.gathering, request->operands[0]);
    else
        status = run_program(&audit, request);

    struct verdict verdict = verdict_of(&audit.gathering.service);
    if (!audit.supervisor.start_error)
        service_text_write_verdict(&outputs.page, &verdict, asks ? "" : "tracegc: ");
    service_json_write_verdict(outputs.files[FLAG_JSON].stream, &audit.gathering.service, &verdict);
    outputs_name_after(&outputs, (uint64_t)audit.supervisor.child);
    outputs_commit(&outputs);
    if (verdict.outcome != OUTCOME_NO_EVIDENCE && !audit.supervisor.start_error)
        status = verdict.outcome == OUTCOME_UNSAFE ? STATUS_UNSAFE : STATUS_INCOMPLETE;
    verdict_free(&verdict);
    table_free(&audit.strangers);
    service_free(&audit.gathering.service);
    return status;
}
