#include "report/output/sarif.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tracegc/version.h>

#include "report/output/json.h"
#include "report/output/page.h"
#include "report/support/lines.h"
#include "report/support/text.h"

#define SOURCE_ROOT "%SRCROOT%"

/* GitHub refuses a run with more. */
enum { MAX_RESULTS = 25000 };

enum kind { DIRECT_LEAK, INDIRECT_LEAK, BAD_FREE, OPEN_DESCRIPTOR, KIND_COUNT };

static const struct {
    const char *id, *level, *summary, *help;
} kinds[KIND_COUNT] = {
    {"direct-leak", "error", "Memory leak",
     "No pointer leads to these blocks. Free them before the last one goes."},
    {"indirect-leak", "warning", "Memory that only a leak holds",
     "Only lost blocks point to these. They usually go when the direct leak is fixed."},
    {"bad-free", "error", "Double or invalid free",
     "The pointer is not the start of a block that is still allocated."},
    {"open-descriptor", "warning", "Descriptor left open",
     "The process opened this descriptor and ended without closing it."},
};

struct sarif {
    const char *root; /* ends in a slash */
    json_t *results;
    size_t omitted;
};

static const char *find_root(void)
{
    char *folder = getcwd(NULL, 0);
    const char *root = text_format("%s/", folder && folder[1] ? folder : "");
    for (char *end = folder ? strchr(folder, '\0') : NULL; end > folder;
         end = strrchr(folder, '/')) {
        *end = '\0';
        if (access(text_format("%s/.git", folder), F_OK) == 0) {
            root = text_format("%s/", folder);
            break;
        }
    }
    free(folder);
    return root;
}

static json_t *json_of_uri(const char *scheme, const char *path)
{
    char *uri = memory_zeroed(strlen(scheme) + strlen(path) + 1, 3), *end = stpcpy(uri, scheme);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        end += sprintf(end, isalnum(*c) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
    json_t *text = json_string(uri);
    free(uri);
    return text;
}

/* A build folder gives paths such as build/../src/a.c. */
static const char *plain_path(const char *path)
{
    char *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    const char *plain = real ? text_from(real) : path;
    free(real);
    return plain;
}

static json_t *json_of_file(const struct sarif *sarif, const char *path)
{
    path = plain_path(path);
    const char *inside = lines_after(path, sarif->root);
    if (inside)
        return json_pack("{s:o, s:s}", "uri", json_of_uri("", inside), "uriBaseId", SOURCE_ROOT);
    return json_pack("{s:o}", "uri", json_of_uri(path[0] == '/' ? "file://" : "", path));
}

static json_t *json_of_location(const struct sarif *sarif, const struct frame *frame)
{
    const char *path = *frame->file ? frame->file : frame->module;
    json_t *region = frame->line ? json_pack("{s:I}", "startLine", (json_int_t)frame->line) : NULL;
    json_t *place = *path ? json_pack("{s:o, s:O*}", "artifactLocation", json_of_file(sarif, path),
                                      "region", region)
                          : NULL;
    json_decref(region);
    return json_pack("{s:o*, s:[{s:s, s:s}]}", "physicalLocation", place, "logicalLocations",
                     "fullyQualifiedName", frame_name(frame), "kind", "function");
}

/* The line that the project's authors can change: the innermost in their own tree. */
static const struct frame *frame_to_blame(const struct sarif *sarif, const struct stack *stack)
{
    for (size_t i = 0, depth = stack_depth_to_main(stack); i < depth; i++)
        if (!frame_is_standard(stack->frames[i]) &&
            lines_after(plain_path(stack->frames[i]->file), sarif->root))
            return stack->frames[i];
    return stack->frames[stack_first_own_frame(stack)];
}

/* In a message, brackets make links and braces stand for arguments. */
static json_t *json_of_message(const char *text)
{
    char *escaped = memory_zeroed(strlen(text) + 1, 2), *end = escaped;
    for (; *text; *end++ = *text++)
        if (strchr("[]{}", *text))
            *end++ = (char)(strchr("[]", *text) ? '\\' : *text);
    json_t *message = json_pack("{s:s}", "text", escaped);
    free(escaped);
    return message;
}

static void add_stack(const struct sarif *sarif, json_t *result, const char *title,
                      const struct stack *stack)
{
    if (!result || stack->count == 0)
        return;
    json_t *frames = json_array();
    for (size_t i = 0, depth = stack_depth_to_main(stack); i < depth; i++)
        json_array_append_new(frames, json_pack("{s:o, s:s}", "location",
                                                json_of_location(sarif, stack->frames[i]), "module",
                                                stack->frames[i]->module));
    json_array_append_new(
        json_object_get(result, "stacks"),
        json_pack("{s:o, s:o}", "message", json_of_message(title), "frames", frames));
}

/* Null past the limit. */
static json_t *add_result(struct sarif *sarif, enum kind kind, const struct stack *stack,
                          const char *message)
{
    if (json_array_size(sarif->results) == MAX_RESULTS) {
        sarif->omitted++;
        return NULL;
    }
    json_t *result = memory_checked(json_pack(
        "{s:s, s:i, s:s, s:o, s:o*, s:{s:s}, s:[]}", "ruleId", kinds[kind].id, "ruleIndex", kind,
        "level", kinds[kind].level, "message", json_of_message(message), "locations",
        stack->count ? json_pack("[o]", json_of_location(sarif, frame_to_blame(sarif, stack)))
                     : NULL,
        "partialFingerprints", "tracegcFunctions/v1", outline_fingerprint_of(stack), "stacks"));
    json_array_append_new(sarif->results, result);
    return result;
}

static void add_leaks(struct sarif *sarif, const struct findings *findings)
{
    for (size_t i = 0; i < findings->lost.groups.count; i++) {
        const struct group *group = findings->lost.groups.items[i];
        json_t *result = add_result(
            sarif, group->indirect ? INDIRECT_LEAK : DIRECT_LEAK, group->stack,
            text_format("%s%s, allocated at %s.", page_leak(group),
                        page_leak_context(findings, group), stack_summary(group->stack)));
        add_stack(sarif, result, "Allocated at", group->stack);
        json_object_set_new(result, "properties", json_of_amount(group_amount(group)));
    }
    if (findings->lost.groups.count == 0 && findings->lost.total.blocks > 0)
        add_result(sarif, DIRECT_LEAK, stack_intern(NULL, 0),
                   text_format("No stack accounts for %s.", page_amount(findings->lost.total)));
}

static void add_misuses(struct sarif *sarif, const struct conduct *conduct)
{
    for (size_t i = 0; i < conduct->misuses.count; i++) {
        const struct misuse *misuse = &conduct->misuses.items[i];
        json_t *result = add_result(sarif, BAD_FREE, misuse->stacks[MISUSE_CALL], misuse->message);
        for (enum misuse_stack which = 0; which < MISUSE_STACK_COUNT; which++)
            add_stack(sarif, result, conduct_stack_title(misuse, which), misuse->stacks[which]);
    }
}

static void add_descriptors(struct sarif *sarif, const struct conduct *conduct)
{
    for (size_t i = 0; i < conduct->descriptors.count; i++) {
        const struct open_descriptor *open = &conduct->descriptors.items[i];
        add_stack(sarif, add_result(sarif, OPEN_DESCRIPTOR, open->stack, page_descriptor(open)),
                  "Opened at", open->stack);
    }
}

static void add_notification(json_t *list, const char *level, const char *text)
{
    json_array_append_new(
        list, json_pack("{s:s, s:o}", "level", level, "message", json_of_message(text)));
}

static json_t *json_of_invocation(const struct sarif *sarif, const struct findings *findings)
{
    json_t *notifications = json_array();
    for (size_t i = 0; i < findings->incomplete.count; i++)
        add_notification(notifications, "error", findings->incomplete.items[i]);
    if (sarif->omitted > 0)
        add_notification(notifications, "warning",
                         text_format("Left out: %s.", text_count(sarif->omitted, "more result")));
    return json_pack("{s:b, s:o}", "executionSuccessful", findings->incomplete.count == 0,
                     "toolExecutionNotifications", notifications);
}

static json_t *json_of_tool(void)
{
    json_t *rules = json_array();
    for (size_t i = 0; i < KIND_COUNT; i++)
        json_array_append_new(
            rules, json_pack("{s:s, s:o, s:o, s:o, s:{s:s}}", "id", kinds[i].id, "shortDescription",
                             json_of_message(kinds[i].summary), "fullDescription",
                             json_of_message(kinds[i].help), "help", json_of_message(kinds[i].help),
                             "defaultConfiguration", "level", kinds[i].level));
    return json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "tracegc", "version", TRACEGC_VERSION,
                     "rules", rules);
}

void sarif_write(FILE *stream, const struct findings *findings)
{
    struct sarif sarif = {find_root(), .results = json_array()};
    add_misuses(&sarif, &findings->conduct);
    add_leaks(&sarif, findings);
    add_descriptors(&sarif, &findings->conduct);
    json_t *log = memory_checked(json_pack(
        "{s:s, s:s, s:[{s:o, s:[o], s:{s:{s:o}}, s:o, s:{s:o}}]}", "$schema",
        "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
        json_of_tool(), "invocations", json_of_invocation(&sarif, findings), "originalUriBaseIds",
        SOURCE_ROOT, "uri", json_of_uri("file://", sarif.root), "results", sarif.results,
        "properties", "lost", json_of_amount(findings->lost.total)));
    json_dumpf(log, stream, JSON_COMPACT);
    fputc('\n', stream);
    json_decref(log);
}
