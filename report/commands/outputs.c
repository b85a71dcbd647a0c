#include "report/commands/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/analysis/baseline_file.h"
#include "report/commands/excuses.h"
#include "report/output/folded.h"
#include "report/output/html.h"
#include "report/output/junit.h"
#include "report/output/pprof.h"
#include "report/output/sarif.h"

static bool wants_color(const char *when, FILE *stream)
{
    if (strcmp(when, "auto") != 0)
        return strcmp(when, "always") == 0;
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

/* A baseline to merge into may be missing, or empty as mktemp leaves it. */
static struct baseline read_merged(const struct new_file *file)
{
    struct baseline baseline = {0};
    struct stat status;
    if (!file->path)
        message_die(STATUS_USAGE, "--merge-baseline needs a file, not '%s'", file->given_path);
    if (stat(file->path, &status) == 0 && status.st_size > 0)
        excuses_add_baseline(&baseline, file->path);
    return baseline;
}

void outputs_open(struct outputs *outputs, const struct request *request, FILE *text)
{
    *outputs = (struct outputs){.page = {text, wants_color(request->color, text), request->rows,
                                         request->frames, request->depth}};
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const char *path = request->outputs[i];
        if (!path)
            continue;
        for (int j = 0; j < i; j++)
            if (request->outputs[j] && strcmp(request->outputs[j], path) == 0)
                message_die(STATUS_USAGE, "two outputs cannot both go to %s", path);
        file_create(&outputs->files[i], path, 0666);
        if (text == stdout && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0))
            outputs->page.stream = NULL;
    }
    if (request->outputs[FLAG_MERGE_BASELINE]) {
        struct baseline readable = read_merged(&outputs->files[FLAG_MERGE_BASELINE]);
        baseline_free(&readable);
    }
}

void outputs_name_after(struct outputs *outputs, uint64_t pid)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        file_name_after(&outputs->files[i], pid);
}

static bool may_write_baseline(struct new_file *file, const struct findings *findings)
{
    if (file->stream && findings->incomplete.count > 0) {
        message_note("not writing %s from an incomplete check", file->given_path);
        file_discard(file);
    }
    return file->stream;
}

static void merge_baseline(struct new_file *file, const struct findings *findings)
{
    struct baseline found = baseline_of(&findings->lost, findings->program);
    int lock = file_lock_folder(file);
    struct baseline merged = read_merged(file);
    baseline_merge(&merged, &found);
    baseline_file_write(&merged, file->stream);
    file_commit(file);
    close(lock);
    baseline_free(&merged);
}

void outputs_put_findings(struct outputs *outputs, const struct findings *findings, bool lost)
{
    struct new_file *files = outputs->files;
    outputs_name_after(outputs, findings->pid);
    if (files[FLAG_PPROF].stream)
        pprof_write(files[FLAG_PPROF].stream, findings, lost);
    if (files[FLAG_FOLDED].stream)
        folded_write(files[FLAG_FOLDED].stream, lost ? &findings->lost : &findings->live);
    if (files[FLAG_HTML].stream)
        html_write(files[FLAG_HTML].stream, findings, lost);
    if (files[FLAG_SARIF].stream)
        sarif_write(files[FLAG_SARIF].stream, findings);
    if (files[FLAG_JUNIT].stream)
        junit_write(files[FLAG_JUNIT].stream, findings, &outputs->page);
    if (files[FLAG_WRITE_SUPPRESSIONS].stream)
        suppressions_write(files[FLAG_WRITE_SUPPRESSIONS].stream, &findings->lost);
    if (may_write_baseline(&files[FLAG_WRITE_BASELINE], findings)) {
        struct baseline found = baseline_of(&findings->lost, NULL);
        baseline_file_write(&found, files[FLAG_WRITE_BASELINE].stream);
        baseline_free(&found);
    }
    if (may_write_baseline(&files[FLAG_MERGE_BASELINE], findings))
        merge_baseline(&files[FLAG_MERGE_BASELINE], findings);
}

void outputs_commit(struct outputs *outputs)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (outputs->files[i].stream)
            file_commit(&outputs->files[i]);
}
