/*
 * Where a command's answer goes. The files are opened before the work begins, so that a wrong path
 * does not cost a long run. Failures end the command.
 */
#pragma once

#include "report/analysis/findings.h"
#include "report/commands/request.h"
#include "report/output/page.h"
#include "report/support/file.h"

struct outputs {
    struct new_file files[OUTPUT_COUNT]; /* with a null stream if not asked for */
    struct page page;                    /* with a null stream if a file has taken its place */
};

void outputs_open(struct outputs *outputs, const struct request *request, FILE *text);

/* Gives %p its value. outputs_put_findings does that itself. */
void outputs_name_after(struct outputs *outputs, uint64_t pid);

/* Fills every file but the JSON. pprof and folded stacks get the lost memory, or else the live. */
void outputs_put_findings(struct outputs *outputs, const struct findings *findings, bool lost);

void outputs_commit(struct outputs *outputs);
