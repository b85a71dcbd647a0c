#include "report/analysis/baseline_file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/text.h"
#include "report/symbols/demangle.h"

#define BASELINE_FORMAT "tracegc-baseline"

enum { BASELINE_VERSION = 1, BUILD_DIGITS = 4 };

static void parse_outline(struct baseline_entry *entry, const json_t *names, const char *builds)
{
    struct outline *outline = &entry->outline;
    bool renamed = false;
    for (const char *name; outline->count < OUTLINE_NAMES &&
                           (name = json_string_value(json_array_get(names, outline->count)));) {
        outline->names[outline->count] = demangle_finish_rust(name);
        renamed |= outline->names[outline->count++] != text_from(name);
    }
    if (renamed)
        entry->fingerprint = outline_fingerprint(outline);

    outline->has_builds = builds;
    for (size_t i = 0; builds && i < outline->count; i++) {
        char *end;
        outline->builds[i] = (uint16_t)strtoul(builds, &end, 16);
        builds = end;
    }
}

static bool parse_entry(struct baseline *baseline, json_t *leak)
{
    const char *fingerprint = "";
    json_int_t bytes = 0;
    json_unpack(leak, "{s:s, s?I}", "fingerprint", &fingerprint, "block_bytes", &bytes);
    if (strlen(fingerprint) != 16 || strspn(fingerprint, "0123456789abcdef") != 16)
        return false;
    struct baseline_entry entry = {text_from(fingerprint), .block_bytes = (uint64_t)bytes};
    parse_outline(&entry, json_object_get(leak, "functions"),
                  json_string_value(json_object_get(leak, "builds")));
    const json_t *programs = json_object_get(leak, "programs");
    for (size_t i = 0; i < json_array_size(programs); i++)
        ARRAY_APPEND(entry.programs, text_from(json_string_value(json_array_get(programs, i))));
    ARRAY_APPEND(baseline->entries, entry);
    return true;
}

static bool parse_leaks(struct baseline *baseline, json_t *root, struct failure *failure)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_t *leaks = json_object_get(root, "leaks");
    if (!format || strcmp(format, BASELINE_FORMAT) != 0)
        return failure_set(failure, "not a tracegc baseline");
    if (version > BASELINE_VERSION)
        return failure_set(failure,
                           "the baseline has version %lld, which is newer than this tracegc reads "
                           "(%d): upgrade tracegc",
                           version, BASELINE_VERSION);
    if (version < 1 || !json_is_array(leaks))
        return failure_set(
            failure,
            "the baseline is damaged: it needs a whole number as its version, and a list of leaks");
    for (size_t i = 0; i < json_array_size(leaks); i++)
        if (!parse_entry(baseline, json_array_get(leaks, i)))
            return failure_set(failure,
                               "the baseline is damaged: leak %zu has no valid fingerprint", i + 1);
    return true;
}

bool baseline_file_parse(struct baseline *baseline, const char *text, struct failure *failure)
{
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        return failure_set(failure, "the baseline is truncated or damaged: line %d: %s", error.line,
                           error.text);
    bool ok = parse_leaks(baseline, root, failure);
    json_decref(root);
    return ok;
}

static int compare_entries(const void *left, const void *right)
{
    const struct baseline_entry *a = left, *b = right;
    int order = strcmp(a->fingerprint, b->fingerprint);
    return order ? order : COMPARE(a->block_bytes, b->block_bytes);
}

static json_t *json_of_entry(const struct baseline_entry *entry)
{
    const struct outline *outline = &entry->outline;
    json_t *names = json_array(), *programs = entry->programs.count ? json_array() : NULL;
    char builds[OUTLINE_NAMES * (BUILD_DIGITS + 1)] = "", *end = builds;
    for (size_t i = 0; i < outline->count; i++) {
        json_array_append_new(names, json_string(outline->names[i]));
        end += sprintf(end, i ? " %04x" : "%04x", outline->builds[i]);
    }
    for (size_t i = 0; i < entry->programs.count; i++)
        json_array_append_new(programs, json_string(entry->programs.items[i]));
    return memory_checked(json_pack("{s:s, s:I, s:o, s:s*, s:o*}", "fingerprint",
                                    entry->fingerprint, "block_bytes",
                                    (json_int_t)entry->block_bytes, "functions", names, "builds",
                                    outline->has_builds ? builds : NULL, "programs", programs));
}

void baseline_file_write(struct baseline *baseline, FILE *stream)
{
    ARRAY_SORT(baseline->entries, compare_entries);
    json_t *list = json_array();
    for (size_t i = 0; i < baseline->entries.count; i++)
        json_array_append_new(list, json_of_entry(&baseline->entries.items[i]));
    json_t *root = memory_checked(json_pack("{s:s, s:i, s:o}", "format", BASELINE_FORMAT, "version",
                                            BASELINE_VERSION, "leaks", list));
    json_dumpf(root, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(root);
}
