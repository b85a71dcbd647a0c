#include "report/commands/excuses.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/analysis/baseline_file.h"
#include "report/support/file.h"

#define SEPARATORS " ,:\t\r\n"

/* The last value that LSAN_OPTIONS gives a name, for the caller to free; or null. */
static char *lsan_option(const char *name)
{
    char *found = NULL;
    const char *text = getenv("LSAN_OPTIONS");
    while (text && *(text += strspn(text, SEPARATORS))) {
        size_t name_length = strcspn(text, "=" SEPARATORS);
        bool wanted = name_length == strlen(name) && strncmp(text, name, name_length) == 0;
        text += name_length;
        if (*text != '=')
            continue;
        text++;
        bool quoted = *text == '"' || *text == '\'';
        size_t length =
            quoted ? (size_t)(strchrnul(text + 1, *text) - text - 1) : strcspn(text, SEPARATORS);
        if (wanted) {
            free(found);
            found = memory_checked(strndup(text + quoted, length));
        }
        text += quoted + length;
        text += quoted && *text;
    }
    return found;
}

static void add_file(struct suppressions *suppressions, const char *path)
{
    struct failure failure;
    char *text = file_read_text(path, &failure);
    if (!text || !suppressions_add(suppressions, text, &failure))
        message_die(STATUS_FAILED, "suppressions %s: %s", path, failure.reason);
    free(text);
}

static void add_lsan_file(struct suppressions *suppressions, const char *path, const char *program)
{
    const char *slash = program ? strrchr(program, '/') : NULL;
    char *beside = slash && path[0] != '/' && access(path, F_OK) != 0
                       ? memory_format("%.*s/%s", (int)(slash - program), program, path)
                       : NULL;
    add_file(suppressions, beside && access(beside, F_OK) == 0 ? beside : path);
    free(beside);
}

void excuses_read_suppressions(struct suppressions *suppressions, const struct request *request,
                               const char *program)
{
    for (size_t i = 0; i < request->suppressions.count; i++)
        add_file(suppressions, request->suppressions.items[i]);
    char *path = lsan_option("suppressions");
    if (path && *path)
        add_lsan_file(suppressions, path, program);
    free(path);
}

void excuses_add_baseline(struct baseline *baseline, const char *path)
{
    struct failure failure;
    struct baseline read = {0};
    char *text = file_read_text(path, &failure);
    if (!text || !baseline_file_parse(&read, text, &failure))
        message_die(STATUS_FAILED, "%s: %s", path, failure.reason);
    baseline_merge(baseline, &read);
    free(text);
}

void excuses_read_baseline(struct baseline *baseline, const struct request *request)
{
    *baseline = (struct baseline){0};
    for (size_t i = 0; i < request->baselines.count; i++)
        excuses_add_baseline(baseline, request->baselines.items[i]);
}

int excuses_leak_status(void)
{
    char *value = lsan_option("exitcode");
    if (!value)
        return STATUS_LEAKS;
    char *end;
    long status = strtol(value, &end, 10);
    if (end == value || *end || status < 0 || status > 255)
        message_die(STATUS_USAGE, "LSAN_OPTIONS: exitcode needs 0 to 255, not '%s'", value);
    free(value);
    return (int)status;
}
