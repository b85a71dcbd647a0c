#include "format/options.h"

#include "base/glibc.h"
#include "base/os.h"
#include "base/print.h"

#include <limits.h>
#include <string.h>

#define FIELD(name) offsetof(struct options, name)

enum { QUOTED_BYTES = 100, COMPLAINT_BYTES = 256 };

_Static_assert(sizeof(enum mode) == sizeof(int) && sizeof(enum marking) == sizeof(int),
               "a choice is stored as an int");

const struct option_entry options_table[] = {
    {"mode", OPTION_CHOICE, FIELD(mode), "collect|audit|off|shelve",
     "reclaim lost blocks (default), test if that is unsafe, just allocate, or put them on disk"},
    {"marking", OPTION_CHOICE, FIELD(marking), "auto|stop|incremental|snapshot",
     "how to mark; one that is unavailable falls back to the next (default auto)"},
    {"limit", OPTION_SIZE, FIELD(limit_bytes), "SIZE", "collect before the heap grows past SIZE"},
    {"shelf", OPTION_TEXT, FIELD(shelf), "DIR",
     "where mode=shelve and mode=audit write pages of the heap (default /var/tmp)"},
    {"shelf_limit", OPTION_SIZE, FIELD(shelf_limit_bytes), "SIZE",
     "write at most SIZE there (default: until a tenth of the filesystem is left)"},
    {"stress", OPTION_SIZE, FIELD(stress_bytes), "SIZE",
     "run a cycle after every SIZE allocated, freed or not"},
    {"sample", OPTION_SIZE, FIELD(sample_bytes), "SIZE",
     "record a stack per SIZE allocated, at most; 0 for none, 1 for all (default 16K)"},
    {"rings", OPTION_CHOICE, FIELD(rings), "idle|trust",
     "collect only while each io_uring is idle (default), or vouch for a busy one"},
    {"exclude", OPTION_TEXT, FIELD(exclude), "NAMES",
     "take no roots from these mappings: 'shared', or starts of paths, split by commas"},
    {"stats", OPTION_SWITCH, FIELD(stats), "0|1", "end each process with a line of statistics"},
    {"leaks", OPTION_SWITCH, FIELD(leaks), "0|1", "end each process with a summary of its leaks"},
    {"verify", OPTION_SWITCH, FIELD(verify), "0|1",
     "check each cycle with a second marker, and poison what it reclaims"},
    {"malloc", OPTION_CHOICE, FIELD(malloc), "keep|reclaim",
     "what becomes of lost blocks from malloc in a program for libgc (default keep)"},
    {"log", OPTION_TEXT, FIELD(log), "FILE", "append messages to FILE in place of stderr"},
    {"log_cycles", OPTION_SWITCH, FIELD(log_cycles), "0|1", "log a line for each cycle"},
    {"record", OPTION_TEXT, FIELD(record), "DIR",
     "keep a record of each process in DIR, which survives its death"},
    {"supervised", OPTION_SWITCH, FIELD(supervised), "0|1", NULL},
    {"help", OPTION_SWITCH, FIELD(help), "0|1", "list the options"},
    {0},
};

const char *options_mode_name(enum mode mode)
{
    static const char names[][8] = {"collect", "audit", "off", "shelve"};
    return names[mode];
}

const char *options_marking_name(enum marking marking)
{
    static const char names[][12] = {"auto", "stop", "incremental", "snapshot"};
    return names[marking];
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static struct option_text trim(const char *start, const char *end)
{
    while (start < end && is_space(*start))
        start++;
    while (start < end && is_space(end[-1]))
        end--;
    return (struct option_text){start, (size_t)(end - start)};
}

/* The word's place among choices that are split by '|', or -1. Either case of letter will do. */
static int find_choice(const char *choices, struct option_text word)
{
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|"), same = 0;
        while (same < min_size(length, word.length)) {
            char c = word.start[same];
            if (choices[same] != (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c))
                break;
            same++;
        }
        if (same == length && same == word.length)
            return index;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

static bool parse_size(struct option_text text, size_t *bytes)
{
    size_t digits = 0, number = 0;
    for (; digits < text.length && text.start[digits] >= '0' && text.start[digits] <= '9'; digits++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.start[digits] - '0', &number))
            return false;
    int unit = find_choice("|k|m|g|t|b|kb|mb|gb|tb|b|kib|mib|gib|tib",
                           trim(text.start + digits, text.start + text.length));
    if (!digits || unit < 0 || __builtin_mul_overflow(number, (size_t)1 << unit % 5 * 10, &number))
        return false;
    *bytes = number;
    return true;
}

const char *options_set(struct options *options, const struct option_entry *entry,
                        struct option_text value)
{
    void *field = (char *)options + entry->offset;
    int index;
    switch (entry->kind) {
    case OPTION_SWITCH:
        if ((index = find_choice("0|1|false|true|no|yes|off|on", value)) < 0)
            return "0 or 1";
        *(bool *)field = index % 2;
        break;
    case OPTION_SIZE:
        if (!parse_size(value, field))
            return "a size such as 4096, 64K, 16M or 2G";
        break;
    case OPTION_CHOICE:
        if ((index = find_choice(entry->values, value)) < 0)
            return entry->values;
        memcpy(field, &index, sizeof index);
        break;
    case OPTION_TEXT:
        if (!value.length || value.length >= PATH_MAX || memchr(value.start, ':', value.length))
            return "a path of 1 to 4095 bytes, with no colon";
        *(struct option_text *)field = value;
        break;
    }
    return NULL;
}

/* Whether a bad setting has "mode", or the name of one, anywhere in it. */
static bool may_mean_a_mode(struct option_text setting)
{
    enum { LONGEST_NAME = 16 };
    for (size_t at = 0; at < setting.length; at++) {
        for (size_t length = 1; length <= min_size(setting.length - at, LONGEST_NAME); length++) {
            struct option_text word = {setting.start + at, length};
            if (find_choice("mode", word) == 0 ||
                find_choice(options_table[0].values, word) > MODE_COLLECT)
                return true;
        }
    }
    return false;
}

static void parse_setting(struct options *options, struct option_text setting,
                          options_complaint_fn *complain, void *argument)
{
    const char *end = setting.start + setting.length;
    const char *equals = memchr(setting.start, '=', setting.length);
    struct option_text name = trim(setting.start, equals ? equals : end);
    const struct option_entry *entry = options_table;
    while (entry->name && find_choice(entry->name, name) < 0)
        entry++;

    struct option_text value = trim(equals ? equals + 1 : end, end);
    if (!equals && entry->name && entry->kind == OPTION_SWITCH)
        value = (struct option_text){"1", 1};
    const char *expected = entry->name ? options_set(options, entry, value) : NULL;
    if (entry->name && !expected)
        return;

    /* Whoever meant a mode that keeps blocks must not have them reclaimed. */
    bool turns_off = options->mode == MODE_COLLECT && may_mean_a_mode(setting);
    if (turns_off)
        options->mode = MODE_OFF;
    char line[COMPLAINT_BYTES];
    int quoted = (int)min_size(setting.length, QUOTED_BYTES);
    if (expected)
        print_format(line, sizeof line, "ignoring option '%.*s': expected %s", quoted,
                     setting.start, expected);
    else
        print_format(line, sizeof line,
                     "ignoring unknown option '%.*s'; TRACEGC_OPTIONS=help lists them", quoted,
                     setting.start);
    size_t length = strlen(line);
    print_format(line + length, sizeof line - length, "%s",
                 turns_off ? "; to be safe, using mode=off" : "");
    if (complain)
        complain(argument, line);
}

void options_parse(struct options *options, const char *text, options_complaint_fn *complain,
                   void *argument)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    while (*text) {
        const char *end = strchrnul(text, ':');
        struct option_text setting = trim(text, end);
        if (setting.length)
            parse_setting(options, setting, complain, argument);
        text = end + (*end != '\0');
    }
}

static void print_complaint(void *argument, const char *line)
{
    (void)argument;
    print_line("%s", line);
}

static void print_help(void)
{
    print_line("TRACEGC_OPTIONS=key=value:key=value, where a SIZE is such as 4096, 64K, 16M or 2G");
    for (const struct option_entry *entry = options_table; entry->name; entry++)
        if (entry->help)
            print_line("  %s=%s: %s", entry->name, entry->values, entry->help);
}

static NOINLINE void open_log(struct option_text name)
{
    char path[PATH_MAX];
    const char *mark = memmem(name.start, name.length, "%p", 2);
    size_t length = mark ? (size_t)(mark - name.start) : name.length;
    memcpy(path, name.start, length);
    path[length] = '\0';
    if (mark)
        print_format(path + length, sizeof path - length, "%d%.*s", os_pid(),
                     (int)(name.length - length - 2), mark + 2);
    long result = print_to_file(path);
    if (result < 0)
        print_line("ignoring option 'log=%.*s': %s", QUOTED_BYTES, path,
                   glibc_describe_error((int)-result));
}

void options_load(struct options *options, const char *text)
{
    *options = OPTIONS_DEFAULT;
    if (!text)
        return;
    /* The first pass finds the log, where the complaints of the second belong. */
    options_parse(options, text, NULL, NULL);
    if (options->help)
        print_help();
    if (options->log.length)
        open_log(options->log);
    options_parse(options, text, print_complaint, NULL);
}
