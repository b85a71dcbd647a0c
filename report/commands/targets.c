/* The commands that ask a process or read a snapshot file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/commands/commands.h"
#include "report/commands/excuses.h"
#include "report/commands/outputs.h"
#include "report/output/holders_text.h"
#include "report/output/leaks_json.h"
#include "report/output/leaks_text.h"
#include "report/output/stats_text.h"
#include "report/process/live.h"
#include "report/snapshot/save.h"
#include "report/support/text.h"

static _Noreturn void die_reading(const char *target, const char *reason)
{
    message_die(STATUS_FAILED, "%s: %s", target, reason);
}

/* A snapshot is read more than once, which a pipe does not allow. */
static int spool(const char *target, int pipe)
{
    static char buffer[1 << 16];
    int scratch = file_create_scratch();
    for (bool first = true;; first = false) {
        ssize_t got = read(pipe, buffer, sizeof buffer);
        if (got < 0 || !file_write_all(scratch, buffer, (size_t)got))
            die_reading(target, strerror(errno));
        if (got == 0 || (first && buffer[0] != SNAPSHOT_MAGIC[0]))
            break;
    }
    close(pipe);
    return scratch;
}

static void read_target(const char *target, enum channel_request request, struct snapshot *snapshot)
{
    message_start_progress();
    if (*target && !target[strspn(target, "0123456789")]) {
        unsigned long pid = strtoul(target, NULL, 10);
        if (pid == 0 || pid > INT_MAX)
            message_die(STATUS_FAILED, "there is no process %s", target);
        live_ask((pid_t)pid, request, snapshot);
        return;
    }
    struct stat status;
    int fd = open(target, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        die_reading(target, strerror(errno));
    struct failure failure;
    if (!snapshot_read(snapshot, S_ISFIFO(status.st_mode) ? spool(target, fd) : fd, &failure))
        die_reading(target, failure.reason);
}

static void read_graph(const char *target, enum graph_detail detail, struct snapshot *snapshot,
                       struct graph *graph)
{
    struct failure failure;
    read_target(target, CHANNEL_REQUEST_GRAPH, snapshot);
    if (!graph_read(graph, snapshot, detail, &failure))
        die_reading(target, failure.reason);
}

static int status_for(size_t gap_count)
{
    return gap_count > 0 ? STATUS_INCOMPLETE : STATUS_OK;
}

/* `leaks` and `top` differ only in which findings they want and show. */
static int report_findings(const struct request *request, bool lost)
{
    const char *const *files = request->outputs;
    bool page = files[FLAG_HTML];
    struct findings findings = {.want_lost = lost || page,
                                .want_live =
                                    page || (!lost && (files[FLAG_PPROF] || files[FLAG_FOLDED])),
                                .want_retention = !lost || page};
    struct baseline baseline;
    struct outputs outputs;
    if (findings.want_lost)
        excuses_read_suppressions(&findings.suppressions, request, NULL);
    excuses_read_baseline(&baseline, request);
    outputs_open(&outputs, request, stdout);

    struct snapshot snapshot;
    struct failure failure;
    read_target(request->operands[0], CHANNEL_REQUEST_GRAPH, &snapshot);
    if (!findings_add(&findings, &snapshot, &failure))
        die_reading(request->operands[0], failure.reason);
    snapshot_free(&snapshot);
    findings_finish(&findings, &baseline);

    if (lost) {
        leaks_text_write(&outputs.page, &findings, "");
        leaks_json_write(outputs.files[FLAG_JSON].stream, &findings);
    } else {
        holders_text_write_top(&outputs.page, &findings);
        json_write_top(outputs.files[FLAG_JSON].stream, &findings);
    }
    outputs_put_findings(&outputs, &findings, lost);
    outputs_commit(&outputs);
    int status = status_for(findings.incomplete.count);
    baseline_free(&baseline);
    findings_free(&findings);
    return status;
}

int command_leaks(const struct request *request)
{
    return report_findings(request, true);
}

int command_top(const struct request *request)
{
    return report_findings(request, false);
}

/* No function's name starts with a digit, so such a word is an address, with or without its 0x. */
static uint64_t parse_address(const char *subject)
{
    char *end;
    errno = 0;
    uint64_t address = strtoull(subject, &end, 16);
    if (*end || errno)
        message_die(STATUS_USAGE, "'%s' is not a hexadecimal address", subject);
    return address;
}

static bool *choose_by_address(const struct graph *graph, uint64_t address, const char *subject)
{
    uint32_t block = graph_find_block(graph, address);
    if (block == NO_NODE)
        message_die(STATUS_FAILED,
                    "no block is allocated at %s: it was freed, reclaimed or never in the heap",
                    subject);
    bool *chosen = memory_zeroed(graph->block_count, sizeof *chosen);
    chosen[block] = true;
    return chosen;
}

int command_why(const struct request *request)
{
    const char *subject = text_from(request->operands[1]);
    bool by_address = subject[0] >= '0' && subject[0] <= '9';
    uint64_t address = by_address ? parse_address(subject) : 0;
    struct outputs outputs;
    struct snapshot snapshot;
    struct graph graph;
    outputs_open(&outputs, request, stdout);
    read_graph(request->operands[0], GRAPH_OFFSETS, &snapshot, &graph);
    bool *chosen = by_address ? choose_by_address(&graph, address, subject)
                              : paths_choose_by_function(&graph, subject);
    struct paths paths;
    paths_find(&paths, &graph, chosen, request->rows);
    if (paths.chosen.blocks == 0)
        message_die(STATUS_FAILED, "no allocated block has %s in its stack%s", subject,
                    snapshot.process.sample_bytes == 1
                        ? ""
                        : "; stacks are sampled, unless the program runs with sample=1");

    holders_text_write_paths(&outputs.page, &snapshot, &paths, subject, by_address);
    json_write_paths(outputs.files[FLAG_JSON].stream, &snapshot, &paths);
    outputs_name_after(&outputs, snapshot.process.pid);
    outputs_commit(&outputs);
    int status = status_for(snapshot.incomplete.count);
    free(paths.found.items);
    free(chosen);
    graph_free(&graph);
    snapshot_free(&snapshot);
    return status;
}

int command_stats(const struct request *request)
{
    struct outputs outputs;
    struct snapshot snapshot;
    outputs_open(&outputs, request, stdout);
    read_target(request->operands[0], CHANNEL_REQUEST_STATISTICS, &snapshot);
    stats_text_write(&outputs.page, &snapshot);
    json_write_stats(outputs.files[FLAG_JSON].stream, &snapshot);
    outputs_name_after(&outputs, snapshot.process.pid);
    outputs_commit(&outputs);
    snapshot_free(&snapshot);
    return STATUS_OK;
}

int command_snapshot(const struct request *request)
{
    const char *path = request->operands[1];
    struct new_file file;
    struct snapshot snapshot;
    struct graph graph;
    struct failure failure;
    file_create(&file, path, 0600);
    bool to_file = file.path;
    read_graph(request->operands[0], GRAPH_HOLDERS, &snapshot, &graph);
    message_progress("writing %s", path);
    if (!save_snapshot(&graph, file.stream, &failure))
        die_reading(request->operands[0], failure.reason);
    file_name_after(&file, snapshot.process.pid);
    path = file.given_path;
    file_commit(&file);

    if (to_file)
        printf("Saved %s of %s in %s\n", text_count(graph.block_count, "block"),
               findings_process_label(&snapshot.process), text_from(path));
    for (size_t i = 0; i < snapshot.incomplete.count; i++)
        message_note("the snapshot is incomplete: %s", snapshot.incomplete.items[i]);
    int status = status_for(snapshot.incomplete.count);
    graph_free(&graph);
    snapshot_free(&snapshot);
    return status;
}

int command_diff(const struct request *request)
{
    struct outputs outputs;
    struct growth growth = {0};
    outputs_open(&outputs, request, stdout);
    for (int age = AGE_OLD; age < AGE_COUNT; age++) {
        struct snapshot snapshot;
        struct graph graph;
        read_graph(request->operands[age], GRAPH_HOLDERS, &snapshot, &graph);
        growth_add(&growth, (enum age)age, &graph);
        graph_free(&graph);
        snapshot_free(&snapshot);
    }
    growth_finish(&growth);
    holders_text_write_growth(&outputs.page, &growth);
    json_write_growth(outputs.files[FLAG_JSON].stream, &growth);
    outputs_name_after(&outputs, growth.processes[AGE_NEW].pid);
    outputs_commit(&outputs);
    int status = status_for(growth.incomplete.count);
    growth_free(&growth);
    return status;
}
