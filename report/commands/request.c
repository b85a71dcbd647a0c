#include "report/commands/request.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/options.h"
#include "report/support/message.h"
#include "report/support/text.h"
#include "report/symbols/binary.h"

/* getopt_long's values, clear of any character. */
enum { FIRST_FLAG = 256, FIRST_LIBRARY_OPTION = FIRST_FLAG + FLAG_COUNT };

enum { DEFAULT_DEPTH = 4, DEFAULT_LINGER_SECONDS = 5, DEFAULT_INTERVAL_MS = 1000 };

static const struct {
    const char *name;
    const char *value;
    const char *help;
} flags[FLAG_COUNT] = {
    [FLAG_JSON] = {"json", "FILE", "also write JSON; in any output, - is stdout and %p the pid"},
    [FLAG_PPROF] = {"pprof", "FILE", "also write a profile for pprof"},
    [FLAG_FOLDED] = {"folded", "FILE", "also write folded stacks, for a flame graph"},
    [FLAG_HTML] = {"html", "FILE", "also write a page with the causes, holders and flame graphs"},
    [FLAG_SARIF] = {"sarif", "FILE", "also write SARIF, for code scanning"},
    [FLAG_JUNIT] = {"junit", "FILE", "also write JUnit's XML, with a case for each test"},
    [FLAG_LOG_FILE] = {"log-file", "FILE", "write the text here, with the lines that CTest counts"},
    [FLAG_PROMETHEUS] = {"prometheus", "FILE", "also write metrics, for node_exporter"},
    [FLAG_WRITE_SUPPRESSIONS] = {"write-suppressions", "FILE", "write a rule for each leak found"},
    [FLAG_WRITE_BASELINE] = {"write-baseline", "FILE", "accept the leaks found, and list them"},
    [FLAG_MERGE_BASELINE] = {"merge-baseline", "FILE",
                             "the same, but add to FILE; safe in parallel"},
    [FLAG_BASELINE] = {"baseline", "FILE", "leave out the leaks that FILE lists; may be repeated"},
    [FLAG_SUPPRESSIONS] = {"suppressions", "FILE",
                           "apply LeakSanitizer's or Valgrind's rules; may be repeated"},
    [FLAG_CHILDREN] = {"children", "WHICH",
                       "count all, those that exited and were not killed, or none"},
    [FLAG_ONLY] = {"only", "PATTERN", "count only the programs so named; may be repeated"},
    [FLAG_SKIP] = {"skip", "PATTERN", "do not count the programs so named; may be repeated"},
    [FLAG_HEAP_PROFILE] = {"heap-profile", NULL, "show the peak, and who allocates most often"},
    [FLAG_DESCRIPTORS] = {"descriptors", NULL, "show the descriptors left open"},
    [FLAG_SNAPSHOT] = {"snapshot", "FILE",
                       "save the heap's graph at exit; with %p, each process's"},
    [FLAG_UNPOOL] = {"unpool", NULL,
                     "make runtimes such as Python use malloc, not their own pools"},
    [FLAG_NO_UNPOOL] = {"no-unpool", NULL, "let runtimes such as Python keep their own pools"},
    [FLAG_TREE] = {"tree", NULL, "take in every descendant of the process"},
    [FLAG_HEALTH] = {"health", NULL, "print one line, and fail with status 26 if all is not well"},
    [FLAG_INTERVAL] = {"interval", "SECONDS", "the time between two lines (default 1)"},
    [FLAG_ROWS] = {"rows", "N", "show the first N entries; 0 for all"},
    [FLAG_FRAMES] = {"frames", "N", "show N frames of each stack; 0 for all"},
    [FLAG_DEPTH] = {"depth", "N", "show N levels of the tree; 0 for all"},
    [FLAG_LINGER] = {"linger", "SECONDS", "wait this long for processes that outlive the program"},
    [FLAG_DEBUG_DIR] = {"debug-dir", "DIR", "look for debug files here, as in /usr/lib/debug"},
    [FLAG_COLOR] = {"color", "WHEN", "auto, always or never"},
    [FLAG_AUDIT] = {"audit", NULL, "reclaim nothing, and report signs of hidden pointers"},
};

static bool is_library_flag(const struct command *command, const struct option_entry *entry)
{
    return (command->flags & FLAG(AUDIT)) && entry->help && strcmp(entry->name, "help") != 0;
}

/* The option shelf_limit is the flag --shelf-limit. */
static const char *library_flag_name(const struct option_entry *entry)
{
    char name[32];
    snprintf(name, sizeof name, "%s", entry->name);
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    return text_from(name);
}

static void print_flag(const char *name, const char *value, const char *help)
{
    const char *flag = text_format("--%s%s%s", name, value ? " " : "", value ? value : "");
    if (strlen(flag) > 22)
        printf("  %s\n  %-22s  %s\n", flag, "", help);
    else
        printf("  %-22s  %s\n", flag, help);
}

static _Noreturn void print_help(const struct command *command)
{
    printf("usage: tracegc %s [FLAG...] %s\n\n%s.\n\nFlags:\n", command->name, command->operands,
           command->summary);
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        if (command->flags >> flag & 1)
            print_flag(flags[flag].name, flags[flag].value, flags[flag].help);
    for (const struct option_entry *entry = options_table; entry->name; entry++)
        if (is_library_flag(command, entry))
            print_flag(library_flag_name(entry),
                       entry->kind == OPTION_SWITCH ? NULL : entry->values, entry->help);
    print_flag("help", NULL, "show this");
    exit(STATUS_OK);
}

static struct option *list_options(const struct command *command)
{
    ARRAY(struct option) options = {0};
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        if (command->flags >> flag & 1)
            ARRAY_APPEND(options,
                         (struct option){flags[flag].name,
                                         flags[flag].value ? required_argument : no_argument, NULL,
                                         FIRST_FLAG + flag});
    for (int i = 0; options_table[i].name; i++) {
        int argument =
            options_table[i].kind == OPTION_SWITCH ? optional_argument : required_argument;
        if (is_library_flag(command, &options_table[i]))
            ARRAY_APPEND(options, (struct option){library_flag_name(&options_table[i]), argument,
                                                  NULL, FIRST_LIBRARY_OPTION + i});
    }
    ARRAY_APPEND(options, (struct option){"help", no_argument, NULL, 'h'});
    ARRAY_APPEND(options, (struct option){0});
    return options.items;
}

static _Noreturn void refuse(const char *flag, const char *expected, const char *value)
{
    message_die(STATUS_USAGE, "--%s needs %s, not '%s'", flag, expected, value);
}

static uint64_t parse_number(enum flag flag, const char *value)
{
    errno = 0;
    uint64_t number = strtoull(value, NULL, 10);
    if (!*value || value[strspn(value, "0123456789")] || errno)
        refuse(flags[flag].name, "a whole number", value);
    return number;
}

static int parse_interval(const char *value)
{
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.01 && seconds <= 86400))
        refuse(flags[FLAG_INTERVAL].name, "from 0.01 to 86400 seconds", value);
    return (int)(seconds * 1000);
}

static uint64_t zero_as_all(uint64_t count)
{
    return count ? count : UINT64_MAX;
}

static void add_setting(struct request *request, const char *name, const char *value)
{
    char *earlier = request->library_settings;
    request->library_settings =
        memory_format("%s%s%s=%s", earlier ? earlier : "", earlier ? ":" : "", name, value);
    free(earlier);
}

static void take_library_option(struct request *request, const struct option_entry *entry,
                                const char *value)
{
    struct options trial = {0};
    const char *expected = options_set(&trial, entry, (struct option_text){value, strlen(value)});
    if (expected)
        refuse(library_flag_name(entry), expected, value);
    add_setting(request, entry->name, value);
}

static enum children parse_children(const char *value)
{
    static const char *const names[] = {"all", "exited", "none"};
    for (enum children which = CHILDREN_ALL; which <= CHILDREN_NONE; which++)
        if (strcmp(value, names[which]) == 0)
            return which;
    refuse(flags[FLAG_CHILDREN].name, "all, exited or none", value);
}

/* `--json -- PROGRAM` has left out the file. */
static const char *parse_name(enum flag flag, const char *value)
{
    if (strncmp(value, "--", 2) == 0)
        refuse(flags[flag].name, strcmp(flags[flag].value, "FILE") ? "a pattern" : "a file", value);
    return value;
}

static void take_flag(struct request *request, enum flag flag, const char *value)
{
    struct stat status;
    request->given |= UINT64_C(1) << flag;
    switch (flag) {
    case FLAG_BASELINE:
        ARRAY_APPEND(request->baselines, value);
        break;
    case FLAG_CHILDREN:
        request->selection.children = parse_children(value);
        break;
    case FLAG_ONLY:
        ARRAY_APPEND(request->selection.only, parse_name(flag, value));
        break;
    case FLAG_SKIP:
        ARRAY_APPEND(request->selection.skip, parse_name(flag, value));
        break;
    case FLAG_SNAPSHOT:
        request->snapshot = parse_name(flag, value);
        break;
    case FLAG_SUPPRESSIONS:
        ARRAY_APPEND(request->suppressions, value);
        break;
    case FLAG_ROWS:
        request->rows = zero_as_all(parse_number(flag, value));
        break;
    case FLAG_FRAMES:
        request->frames = zero_as_all(parse_number(flag, value));
        break;
    case FLAG_DEPTH:
        request->depth = zero_as_all(parse_number(flag, value));
        break;
    case FLAG_LINGER:
        request->linger_seconds = parse_number(flag, value);
        break;
    case FLAG_INTERVAL:
        request->interval_ms = parse_interval(value);
        break;
    case FLAG_DEBUG_DIR:
        if (stat(value, &status) != 0 || !S_ISDIR(status.st_mode))
            refuse(flags[flag].name, "a folder", value);
        binary_set_debug_folder(memory_checked(realpath(value, NULL)));
        break;
    case FLAG_COLOR:
        if (strcmp(value, "auto") != 0 && strcmp(value, "always") != 0 &&
            strcmp(value, "never") != 0)
            refuse(flags[flag].name, flags[flag].help, value);
        request->color = value;
        break;
    case FLAG_AUDIT:
        add_setting(request, "mode", "audit");
        break;
    default:
        if ((int)flag < OUTPUT_COUNT)
            request->outputs[flag] = parse_name(flag, value);
    }
}

void request_parse(struct request *request, const struct command *command, int count,
                   char **arguments)
{
    *request = (struct request){.rows = command->default_rows,
                                .frames = zero_as_all(command->default_frames),
                                .depth = DEFAULT_DEPTH,
                                .linger_seconds = DEFAULT_LINGER_SECONDS,
                                .interval_ms = DEFAULT_INTERVAL_MS,
                                .color = "auto"};
    struct option *options = list_options(command);
    bool program = command->operand_count == OPERANDS_PROGRAM;
    for (int found;
         (found = getopt_long(count, arguments, program ? "+:h" : ":h", options, NULL)) != -1;) {
        if (found == 'h')
            print_help(command);
        if (found == ':')
            message_die(STATUS_USAGE, "%s needs a value", arguments[optind - 1]);
        if (found == '?')
            message_die(STATUS_USAGE, "unknown flag %s; see `tracegc %s --help`",
                        optopt > 0 && optopt < FIRST_FLAG ? text_format("-%c", optopt)
                                                          : arguments[optind - 1],
                        command->name);
        const char *value = optarg ? optarg : "1";
        if (found >= FIRST_LIBRARY_OPTION)
            take_library_option(request, &options_table[found - FIRST_LIBRARY_OPTION], value);
        else
            take_flag(request, (enum flag)(found - FIRST_FLAG), value);
    }
    free(options);
    if (program ? optind == count : count - optind != command->operand_count)
        message_die(STATUS_USAGE, "usage: tracegc %s [FLAG...] %s", command->name,
                    command->operands);
    request->operands = arguments + optind;
}

void request_free(struct request *request)
{
    free(request->baselines.items);
    free(request->suppressions.items);
    free(request->selection.only.items);
    free(request->selection.skip.items);
    free(request->library_settings);
}
