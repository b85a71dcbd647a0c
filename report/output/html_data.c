#include "report/output/html_data.h"

#include <stdlib.h>

#include "report/output/page.h"
#include "report/output/service_json.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

/* Beyond these a browser slows down. The page says how much is left out. */
enum { MAX_STACKS = 5000, MAX_TREES = 50, MAX_SHARES = 20 };

/* Stacks are lists of indexes into one table of frames. */
struct frame_table {
    struct table indexes;
    json_t *frames;
};

static json_t *stack_data(struct frame_table *table, const struct stack *stack)
{
    json_t *indexes = json_array();
    for (size_t i = 0, depth = stack_depth_to_main(stack); i < depth; i++) {
        const struct frame *frame = stack->frames[i];
        bool added;
        size_t *index = table_get(&table->indexes, &frame, sizeof(void *), sizeof *index, &added);
        if (added) {
            *index = json_array_size(table->frames);
            const char *place = *frame->function || *frame->file ? frame_place(frame) : "";
            json_array_append_new(table->frames,
                                  json_pack("{s:s, s:s, s:s, s:b, s:b}", "name", frame_name(frame),
                                            "brief", demangle_brief(frame_name(frame)), "place",
                                            place, "inlined", frame->inlined, "standard",
                                            frame_is_standard(frame)));
        }
        json_array_append_new(indexes, json_of_number(*index));
    }
    return indexes;
}

static json_t *named_amount(const char *name, struct amount amount)
{
    return json_pack("{s:s, s:o}", "name", name, "amount", json_of_amount(amount));
}

static void add_leak_fields(json_t *data, const struct findings *findings,
                            const struct group *group)
{
    json_t *tests = json_array();
    for (size_t i = 0; i < group->shares.count && i < MAX_SHARES; i++)
        json_array_append_new(tests, named_amount(group->shares.items[i]->test->name,
                                                  group->shares.items[i]->amount));
    json_set(data, "leak",
             json_pack("{s:b, s:o, s:o, s:o, s:s, s:o?, s:o, s:o}", "indirect", group->indirect,
                       "cycles", json_of_number(group->cycles), "holds",
                       json_of_amount(group->held), "reclaimed", json_of_amount(group->reclaimed),
                       "process", findings_group_processes(findings, group), "address",
                       group->address ? json_of_address(group->address) : NULL, "tests", tests,
                       "testCount", json_of_number(group->shares.count)));
}

static json_t *profile_data(struct frame_table *table, const struct findings *findings,
                            const struct profile *profile)
{
    json_t *groups = json_array();
    struct amount omitted = {0};
    size_t listed[2] = {0}; /* direct and indirect */
    for (size_t i = 0; i < profile->groups.count; i++) {
        const struct group *group = profile->groups.items[i];
        if (listed[group->indirect]++ >= MAX_STACKS) {
            amount_add(&omitted, group_amount(group));
            continue;
        }
        json_t *data =
            json_pack("{s:o, s:b, s:o}", "amount", json_of_amount(group_amount(group)), "estimated",
                      group_is_estimate(group), "stack", stack_data(table, group->stack));
        if (profile == &findings->lost)
            add_leak_fields(data, findings, group);
        json_array_append_new(groups, data);
    }
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o}", "total", json_of_amount(profile->total), "unsampled",
        json_of_amount(profile->unexplained), "omitted", json_of_amount(omitted), "omittedStacks",
        json_of_number(profile->groups.count - json_array_size(groups)), "groups", groups);
}

static json_t *row_data(struct frame_table *table, const struct row *row, const char *label)
{
    json_t *children = json_array();
    for (size_t i = 0; i < row->children.count; i++) {
        const struct row *child = row->children.items[i];
        json_array_append_new(children, row_data(table, child, retention_label(child)));
    }
    return json_pack("{s:s, s:s, s:o, s:o?, s:o, s:o}", "label", label, "brief",
                     demangle_brief(label), "amount", json_of_amount(row->retained), "address",
                     row->kind == ROW_BLOCKS ? json_of_address(row->address) : NULL, "stack",
                     stack_data(table, row->stack), "children", children);
}

static int compare_reachable(const void *left, const void *right)
{
    const struct examined *a = *(const struct examined *const *)left;
    const struct examined *b = *(const struct examined *const *)right;
    int order = COMPARE(b->reachable.bytes, a->reachable.bytes);
    return order ? order : COMPARE(a, b);
}

static json_t *trees_data(struct frame_table *table, const struct findings *findings, bool lost)
{
    ARRAY(const struct examined *) largest = {0};
    for (size_t i = 0; findings->want_retention && i < findings->processes.count; i++)
        ARRAY_APPEND(largest, &findings->processes.items[i]);
    ARRAY_SORT(largest, compare_reachable);
    json_t *trees = json_array();
    if (!lost && findings->merged.top) {
        json_array_append_new(trees,
                              row_data(table, findings->merged.top, findings_subject(findings)));
        largest.count = 0;
    }
    for (size_t i = 0; i < largest.count && i < MAX_TREES; i++)
        json_array_append_new(trees, row_data(table, largest.items[i]->retention.top,
                                              findings_process_label(&largest.items[i]->process)));
    free(largest.items);
    return trees;
}

static json_t *process_data(const struct examined *examined)
{
    return json_pack("{s:s, s:s, s:o, s:o}", "name", findings_process_label(&examined->process),
                     "command", examined->process.command_line, "lost",
                     json_of_amount(examined->lost), "reachable",
                     json_of_amount(examined->reachable));
}

static json_t *point_data(const struct point *point)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "time", json_of_number(point->time_ms),
                     "resident", service_json_of_figure(point->resident_bytes), "heap",
                     service_json_of_figure(point->heap_bytes), "live",
                     service_json_of_figure(point->live_bytes), "reclaimed",
                     service_json_of_figure(point->reclaimed_bytes));
}

static json_t *timeline_data(const struct timeline *timeline)
{
    return json_pack("{s:s, s:o, s:o, s:o}", "name", timeline->name, "processes",
                     json_of_number(timeline->process_count), "killed",
                     json_of_number(timeline->killed_count), "points",
                     JSON_OF_EACH(timeline->points, point_data));
}

static json_t *test_data(struct test *const *item)
{
    const struct test *test = *item;
    return named_amount(
        test->marked ? test->name : text_format("outside any test, in %s", test->name), test->lost);
}

static json_t *notes_data(const struct findings *findings)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < findings->suppressions.rules.count; i++) {
        const struct rule *rule = &findings->suppressions.rules.items[i];
        if (rule->matched.blocks > 0)
            json_array_append_new(notes,
                                  json_sprintf("Suppressed by %s: %s", suppressions_label(rule),
                                               page_amount(rule->matched)));
    }
    for (size_t i = 0; i < findings->stale.count; i++)
        json_array_append_new(notes,
                              json_sprintf("In the baseline, but did not occur: %s",
                                           outline_summary(&findings->stale.items[i]->outline)));
    for (size_t i = 0; i < findings->rebuilt.count; i++)
        json_array_append_new(notes,
                              json_sprintf("In the baseline, with frames added or missing: %s",
                                           outline_summary(&findings->rebuilt.items[i]->outline)));
    for (size_t i = 0; i < findings->unchecked.count; i++)
        if (findings->unchecked.items[i].excused)
            json_array_append_new(
                notes, json_sprintf("Not counted: %s",
                                    findings_unchecked_label(&findings->unchecked.items[i])));
    return notes;
}

static void add_stack(json_t *incident, struct frame_table *table, const char *title,
                      const struct stack *stack)
{
    if (title)
        json_array_append_new(
            json_object_get(incident, "stacks"),
            json_pack("{s:s, s:o}", "title", title, "stack", stack_data(table, stack)));
}

static json_t *add_incident(json_t *list, const char *text)
{
    json_t *incident = json_pack("{s:s, s:[]}", "text", text, "stacks");
    json_array_append_new(list, incident);
    return incident;
}

static void add_conduct(json_t *data, struct frame_table *table, const struct findings *findings)
{
    const struct conduct *conduct = &findings->conduct;
    json_t *misuses = json_array(), *descriptors = json_array();
    for (size_t i = 0; i < conduct->misuses.count; i++) {
        const struct misuse *misuse = &conduct->misuses.items[i];
        json_t *incident = add_incident(
            misuses, text_format("%s, in %s", misuse->message,
                                 page_process_and_test(&misuse->process, misuse->test)));
        for (enum misuse_stack which = 0; which < MISUSE_STACK_COUNT; which++)
            add_stack(incident, table, conduct_stack_title(misuse, which), misuse->stacks[which]);
    }
    for (size_t i = 0; i < conduct->descriptors.count; i++) {
        const struct open_descriptor *open = &conduct->descriptors.items[i];
        add_stack(add_incident(descriptors, page_descriptor(open)), table,
                  open->stack->count ? "Opened at" : "Opened by a call that is not traced",
                  open->stack);
    }
    json_set(data, "badFrees", misuses);
    if (conduct->has_descriptors)
        json_object_set(data, "descriptors", descriptors);
    json_decref(descriptors);
    if (conduct->has_heap_profile)
        json_set(data, "usage",
                 json_pack("{s:s, s:o, s:o}", "process",
                           findings_process_label(&conduct->peak_process), "peak",
                           profile_data(table, findings, &conduct->peak), "allocated",
                           profile_data(table, findings, &conduct->allocated)));
}

json_t *html_data(const struct findings *findings, bool lost)
{
    struct frame_table table = {.frames = json_array()};
    const char *subject = findings_subject(findings);
    if (findings->program && findings->processes.count != 1)
        subject = text_format("%s (%s checked)", findings->program, subject);
    json_t *data =
        memory_checked(json_pack("{s:s, s:b, s:b, s:o}", "subject", subject, "leaksFirst", lost,
                                 "exact", !findings->inexact, "frames", table.frames));
    json_set(data, "gaps", json_of_texts(findings->incomplete.items, findings->incomplete.count));
    json_set(data, "direct", json_of_amount(findings->direct));
    json_set(data, "indirect", json_of_amount(findings->indirect));
    json_set(data, "reclaimed", json_of_amount(findings->reclaimed));
    json_set(data, "suppressed", json_of_amount(findings->suppressed));
    json_set(data, "known", json_of_amount(findings->known));
    json_set(data, "reachable", json_of_amount(findings->reachable));
    json_set(data, "lost", profile_data(&table, findings, &findings->lost));
    json_set(data, "live", profile_data(&table, findings, &findings->live));
    json_set(data, "trees", trees_data(&table, findings, lost));
    json_set(data, "processes", JSON_OF_EACH(findings->processes, process_data));
    json_set(data, "recorded", json_boolean(findings->recorded));
    json_set(data, "timelines", JSON_OF_EACH(findings->timelines, timeline_data));
    json_set(data, "testCount", json_of_number(findings->tests.marked_count));
    json_set(data, "tests", JSON_OF_EACH(findings->tests.leaking, test_data));
    json_set(data, "notes", notes_data(findings));
    add_conduct(data, &table, findings);
    table_free(&table.indexes);
    return data;
}
