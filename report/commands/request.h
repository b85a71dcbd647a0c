/* The command line: the commands, their flags, and what the user asked for. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "report/process/selection.h"

/* Those that name an output file come first, in the order of struct request's `outputs`. */
enum flag {
    FLAG_JSON,
    FLAG_PPROF,
    FLAG_FOLDED,
    FLAG_HTML,
    FLAG_SARIF,
    FLAG_JUNIT,
    FLAG_PROMETHEUS,
    FLAG_LOG_FILE,
    FLAG_WRITE_SUPPRESSIONS,
    FLAG_WRITE_BASELINE,
    FLAG_MERGE_BASELINE,
    FLAG_BASELINE,
    FLAG_SUPPRESSIONS,
    FLAG_CHILDREN,
    FLAG_ONLY,
    FLAG_SKIP,
    FLAG_HEAP_PROFILE,
    FLAG_DESCRIPTORS,
    FLAG_SNAPSHOT,
    FLAG_UNPOOL,
    FLAG_NO_UNPOOL,
    FLAG_TREE,
    FLAG_HEALTH,
    FLAG_INTERVAL,
    FLAG_ROWS,
    FLAG_FRAMES,
    FLAG_DEPTH,
    FLAG_LINGER,
    FLAG_DEBUG_DIR,
    FLAG_COLOR,
    FLAG_AUDIT, /* a command that has this one has the library's options too */
    FLAG_COUNT,
    OUTPUT_COUNT = FLAG_BASELINE,
};

#define FLAG(name) (UINT64_C(1) << FLAG_##name)

enum { OPERANDS_PROGRAM = -1 };

struct request;

struct command {
    const char *name;
    const char *operands;
    int operand_count; /* or OPERANDS_PROGRAM */
    uint64_t flags;
    const char *summary;
    int (*run)(const struct request *request);
    uint64_t default_rows;
    uint64_t default_frames; /* 0 for all */
};

/* A count for which the user gave 0 is UINT64_MAX here. */
struct request {
    char **operands;
    const char *outputs[OUTPUT_COUNT];
    uint64_t given; /* the FLAG of each flag on the line */
    ARRAY(const char *) baselines;
    ARRAY(const char *) suppressions;
    struct selection selection;
    const char *snapshot;
    uint64_t rows;
    uint64_t frames;
    uint64_t depth;
    uint64_t linger_seconds;
    int interval_ms;
    const char *color;
    char *library_settings; /* or null */
};

/* `arguments` starts with the command's name. Exits for --help or a mistake. */
void request_parse(struct request *request, const struct command *command, int count,
                   char **arguments);
void request_free(struct request *request);
