#include "report/output/json.h"

#include <inttypes.h>

#include "report/output/service_json.h"
#include "report/support/text.h"

enum { REPORT_VERSION = 1 };

json_t *json_of_number(uint64_t number)
{
    return json_integer(number > INT64_MAX ? INT64_MAX : (json_int_t)number);
}

json_t *json_of_amount(struct amount amount)
{
    return json_pack("{s:o, s:o}", "bytes", json_of_number(amount.bytes), "blocks",
                     json_of_number(amount.blocks));
}

json_t *json_of_texts(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(texts[i]));
    return list;
}

json_t *json_of_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

json_t *json_of_stack(const struct stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        json_array_append_new(frames,
                              json_pack("{s:s?, s:s?, s:o?, s:b, s:s?, s:o, s:s?}", "function",
                                        or_null(frame->function), "file", or_null(frame->file),
                                        "line", frame->line ? json_integer(frame->line) : NULL,
                                        "inlined", frame->inlined, "module", or_null(frame->module),
                                        "offset", json_of_address(frame->offset), "build_id",
                                        or_null(frame->build_id)));
    }
    return frames;
}

json_t *json_of_process(const struct process *process)
{
    return json_pack("{s:o, s:o, s:s, s:s, s:o, s:o}", "pid", json_of_number(process->pid),
                     "parent_pid", json_of_number(process->parent_pid), "executable",
                     process->executable, "command_line", process->command_line, "time_ms",
                     json_of_number(process->time_ns / 1000000), "sample_bytes",
                     json_of_number(process->sample_bytes));
}

json_t *json_start_report(const char *command, const char *const *gaps, size_t gap_count)
{
    return memory_checked(json_pack("{s:i, s:s, s:b, s:o}", "version", REPORT_VERSION, "command",
                                    command, "complete", gap_count == 0, "incomplete_reasons",
                                    json_of_texts(gaps, gap_count)));
}

void json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, memory_checked(value));
}

void json_finish_report(FILE *stream, json_t *report)
{
    json_dumpf(report, stream, JSON_INDENT(1));
    fputc('\n', stream);
    json_decref(report);
}

static json_t *json_of_row(struct row *const *item)
{
    static const char *const kinds[] = {[ROW_HOLDER] = "holder",
                                        [ROW_SHARED] = "shared",
                                        [ROW_BLOCKS] = "blocks",
                                        [ROW_OTHERS] = "others"};
    const struct row *row = *item;
    json_t *object = json_pack("{s:s, s:s, s:s*, s:o, s:o}", "kind", kinds[row->kind], "name",
                               retention_label(row), "root", row->root_kind, "retained",
                               json_of_amount(row->retained), "own", json_of_amount(row->own));
    if (row->shelved_bytes)
        json_set(object, "shelved_bytes", json_integer((json_int_t)row->shelved_bytes));
    if (row->kind == ROW_BLOCKS) {
        json_set(object, "address", json_of_address(row->address));
        json_set(object, "stack", json_of_stack(row->stack));
        json_set(object, "class", json_pack("s?", row->class_name));
    }
    json_set(object, "children", JSON_OF_EACH(row->children, json_of_row));
    return object;
}

static json_t *json_of_examined(const struct examined *examined)
{
    json_t *object = json_of_process(&examined->process);
    json_set(object, "reachable", json_of_amount(examined->reachable));
    return object;
}

void json_write_top(FILE *stream, const struct findings *findings)
{
    if (!stream)
        return;
    const struct examined *examined = &findings->processes.items[0];
    json_t *report =
        json_start_report("top", findings->incomplete.items, findings->incomplete.count);
    json_set(report, "exact", json_boolean(!findings->inexact));
    json_set(report, "process", json_of_process(&examined->process));
    json_set(report, "processes", JSON_OF_EACH(findings->processes, json_of_examined));
    json_set(report, "reachable", json_of_amount(findings->reachable));
    json_set(report, "unreachable", json_of_amount(findings->unreachable));
    json_set(report, "holders", JSON_OF_EACH(findings_holders(findings)->children, json_of_row));
    json_finish_report(stream, report);
}

static json_t *json_of_path(const struct path *path)
{
    const struct holder *holder = path->holder;
    json_t *steps = json_array();
    for (size_t i = 0; i < path->step_count; i++) {
        const struct step *step = &path->steps[i];
        json_array_append_new(
            steps, json_pack("{s:o?, s:o, s:o, s:o, s:s?}", "offset",
                             i > 0 || holder->base ? json_of_number(step->offset) : NULL, "address",
                             json_of_address(step->address), "bytes", json_of_number(step->bytes),
                             "stack", json_of_stack(step->stack), "class", step->class_name));
    }
    return json_pack("{s:s, s:s, s:s?, s:o?, s:o, s:o, s:o, s:o}", "name", holder->name, "root",
                     holder->kind, "variable", holder->variable.name, "thread",
                     holder->thread ? json_of_number(holder->thread) : NULL, "frames",
                     json_of_stack(holder->frames), "reaches", json_of_amount(path->reached),
                     "length", json_of_number(path->length), "steps", steps);
}

void json_write_paths(FILE *stream, const struct snapshot *snapshot, const struct paths *paths)
{
    if (!stream)
        return;
    json_t *report =
        json_start_report("why", snapshot->incomplete.items, snapshot->incomplete.count);
    json_set(report, "process", json_of_process(&snapshot->process));
    json_set(report, "matched", json_of_amount(paths->chosen));
    json_set(report, "unreachable", json_of_amount(paths->unreachable));
    json_set(report, "paths", JSON_OF_EACH(paths->found, json_of_path));
    json_finish_report(stream, report);
}

static json_t *json_of_ages(const struct amount amounts[AGE_COUNT])
{
    return json_pack("{s:o, s:o, s:{s:I, s:I}}", "old", json_of_amount(amounts[AGE_OLD]), "new",
                     json_of_amount(amounts[AGE_NEW]), "change", "bytes",
                     (json_int_t)growth_bytes(amounts), "blocks",
                     (json_int_t)growth_blocks(amounts));
}

static json_t *json_of_change(struct change *const *item)
{
    const struct change *change = *item;
    json_t *object = json_of_ages(change->amounts);
    json_set(object, "name", json_string(change->name));
    json_set(object, "shared", json_boolean(change->sharer != NULL));
    json_set(object, "stack", json_of_stack(change->stack));
    json_set(object, "children", JSON_OF_EACH(change->parts, json_of_change));
    return object;
}

void json_write_growth(FILE *stream, const struct growth *growth)
{
    if (!stream)
        return;
    json_t *report = json_start_report("diff", growth->incomplete.items, growth->incomplete.count);
    json_set(report, "old", json_of_process(&growth->processes[AGE_OLD]));
    json_set(report, "new", json_of_process(&growth->processes[AGE_NEW]));
    json_set(report, "reachable", json_of_ages(growth->all.amounts));
    json_set(report, "memory",
             json_pack("{s:o, s:o}", "old", service_json_of_account(&growth->accounts[AGE_OLD]),
                       "new", service_json_of_account(&growth->accounts[AGE_NEW])));
    json_set(report, "all_lost", json_of_ages(growth->lost));
    json_set(report, "holders", JSON_OF_EACH(growth->all.parts, json_of_change));
    json_finish_report(stream, report);
}
