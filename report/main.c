/*
 * The tracegc command. A snapshot comes from a process (process/) or a file, is read (snapshot/),
 * given names (symbols/), studied (analysis/) and written up (output/).
 */
#include <errno.h>
#include <string.h>

#include <tracegc/version.h>

#include "report/commands/commands.h"
#include "report/support/lines.h"
#include "report/support/message.h"

#define TEXT_FLAGS (FLAG(JSON) | FLAG(ROWS) | FLAG(DEBUG_DIR) | FLAG(COLOR))
#define PROFILE_FLAGS (TEXT_FLAGS | FLAG(PPROF) | FLAG(FOLDED) | FLAG(HTML))
#define LEAK_FLAGS \
    (PROFILE_FLAGS | FLAG(FRAMES) | FLAG(SUPPRESSIONS) | FLAG(BASELINE) | FLAG(WRITE_BASELINE) | \
     FLAG(MERGE_BASELINE) | FLAG(WRITE_SUPPRESSIONS) | FLAG(SARIF) | FLAG(JUNIT))
#define CHECK_FLAGS \
    (LEAK_FLAGS | FLAG(LINGER) | FLAG(CHILDREN) | FLAG(ONLY) | FLAG(SKIP) | FLAG(HEAP_PROFILE) | \
     FLAG(DESCRIPTORS) | FLAG(SNAPSHOT) | FLAG(NO_UNPOOL) | FLAG(LOG_FILE))

static const struct command commands[] = {
    {"run", "-- PROGRAM...", OPERANDS_PROGRAM, FLAG(AUDIT) | FLAG(UNPOOL),
     "Run a program with the collector", command_run, 0, 0},
    {"check", "-- PROGRAM...", OPERANDS_PROGRAM, CHECK_FLAGS,
     "Run a program and fail, with status 23, if it leaks", command_check, 100, 1000},
    {"audit", "-- PROGRAM...", OPERANDS_PROGRAM,
     TEXT_FLAGS | FLAG(FRAMES) | FLAG(LINGER) | FLAG(AUDIT) | FLAG(UNPOOL),
     "Run a service and fail, with status 25, if it hides pointers", command_audit, 10, 16},
    {"leaks", "TARGET", 1, LEAK_FLAGS | FLAG(TREE), "Show what was lost, by allocation stack",
     command_leaks, 20, 16},
    {"top", "TARGET", 1, PROFILE_FLAGS | FLAG(DEPTH) | FLAG(TREE), "Show who holds the memory",
     command_top, 15, 0},
    {"why", "TARGET ADDRESS|FUNCTION", 2, TEXT_FLAGS,
     "Show the shortest path from a root to a block", command_why, 5, 0},
    {"stats", "TARGET", 1,
     FLAG(JSON) | FLAG(ROWS) | FLAG(COLOR) | FLAG(TREE) | FLAG(HTML) | FLAG(PROMETHEUS) |
         FLAG(HEALTH),
     "Show where the memory is, the cycles and the stalls", command_stats, 10, 0},
    {"ps", "", 0, FLAG(JSON) | FLAG(PROMETHEUS) | FLAG(COLOR),
     "List the processes that have the library", command_ps, 0, 0},
    {"watch", "PID", 1, FLAG(TREE) | FLAG(INTERVAL) | FLAG(ROWS) | FLAG(COLOR),
     "Follow a process, a line at a time", command_watch, 0, 0},
    {"collect", "PID", 1, FLAG(TREE), "Run a cycle now", command_collect, 0, 0},
    {"set", "PID KEY=VALUE", 2, FLAG(TREE), "Change mode, limit or sample with no restart",
     command_set, 0, 0},
    {"snapshot", "PID FILE", 2, FLAG(DEBUG_DIR),
     "Save the heap's graph, to read later or elsewhere", command_snapshot, 0, 0},
    {"diff", "OLD NEW", 2, TEXT_FLAGS, "Show what grew, and who holds it", command_diff, 15, 0},
    {0},
};

static void print_overview(FILE *stream)
{
    fputs("usage: tracegc COMMAND [FLAG...] OPERAND...\n\nCommands:\n", stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %s %-*s %s\n", command->name, 28 - (int)strlen(command->name),
                command->operands, command->summary);
    fputs(
        "\nA TARGET, OLD or NEW is the pid of a process that has the library, or a snapshot file.\n"
        "For leaks and stats it may be a folder of records. `tracegc audit` asks a lone pid or "
        "folder.\n"
        "`tracegc COMMAND --help` lists a command's flags, and `tracegc --version` the version.\n",
        stream);
}

static int dispatch(int count, char **arguments)
{
    if (count == 0) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    /* CTest puts its flag before those that the user gave. */
    if (count > 1 && lines_after(arguments[0], "--log-file=")) {
        char *flag = arguments[0];
        arguments[0] = arguments[1];
        arguments[1] = flag;
    }
    const char *name = arguments[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout);
        return STATUS_OK;
    }
    if (strcmp(name, "--version") == 0) {
        puts("tracegc " TRACEGC_VERSION);
        return STATUS_OK;
    }
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(name, command->name) != 0)
            continue;
        struct request request;
        request_parse(&request, command, count, arguments);
        int status = command->run(&request);
        request_free(&request);
        return status;
    }
    message_die(STATUS_USAGE, "unknown command '%s'; see `tracegc --help`", name);
}

int main(int count, char **arguments)
{
    int status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        message_die(STATUS_FAILED, "cannot write to stdout: %s", strerror(errno));
    return status;
}
