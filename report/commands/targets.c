/* The commands that ask a process or read a snapshot file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/commands/commands.h"
#include "report/commands/excuses.h"
#include "report/commands/outputs.h"
#include "report/commands/sources.h"
#include "report/output/holders_text.h"
#include "report/output/leaks_json.h"
#include "report/output/leaks_text.h"
#include "report/output/service_text.h"
#include "report/service/recollection.h"
#include "report/snapshot/save.h"
#include "report/support/text.h"

static void read_graph(const char *target, enum graph_detail detail, struct snapshot *snapshot,
                       struct graph *graph)
{
    struct failure failure;
    sources_read_one(target, CHANNEL_REQUEST_GRAPH, snapshot);
    if (!graph_read(graph, snapshot, detail, &failure))
        sources_die(target, failure.reason);
}

static int status_for(size_t gap_count)
{
    return gap_count > 0 ? STATUS_INCOMPLETE : STATUS_OK;
}

static bool add_to_top(void *findings, struct snapshot *snapshot, struct failure *failure)
{
    return findings_add(findings, snapshot, failure);
}

/* A record has no graph to find the holders in. */
static bool add_to_leaks(void *context, struct snapshot *snapshot, struct failure *failure)
{
    struct findings *findings = context;
    findings->want_retention &= !(snapshot->process.flags & SNAPSHOT_PROCESS_SUMMARY);
    return findings_add(findings, snapshot, failure);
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

    struct gathering gathering = {{.request = CHANNEL_REQUEST_GRAPH},
                                  lost ? add_to_leaks : add_to_top,
                                  &findings,
                                  .wants_members = page};
    sources_gather(&gathering, request->operands[0], request->given & FLAG(TREE));
    recollection_add(&findings, &gathering.service);
    for (size_t i = 0; i < gathering.service.unseen.count; i++)
        ARRAY_APPEND(findings.unseen, gathering.service.unseen.items[i]);
    service_free(&gathering.service);
    findings_finish(&findings, &baseline);

    if (lost) {
        leaks_text_write(&outputs.page, &findings, "");
        if (findings.recorded)
            service_text_write_held(&outputs.page, &findings);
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
        sources_die(request->operands[0], failure.reason);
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
