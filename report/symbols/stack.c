#include "report/symbols/stack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/support/lines.h"
#include "report/support/table.h"
#include "report/support/text.h"
#include "report/symbols/demangle.h"

enum { SUMMARY_FRAMES = 3 };

static struct table all_frames;
static struct table all_stacks;

struct frame frame_blank(void)
{
    const char *none = text_from("");
    return (struct frame){none, none, none, none, none, none, .build_id = none};
}

const struct frame *frame_intern(const struct frame *frame)
{
    /* An unrolled loop makes several calls from one line, and they are one place to the reader. */
    uint64_t key[] = {(uintptr_t)frame->function,
                      (uintptr_t)frame->file,
                      (uintptr_t)frame->module,
                      (uintptr_t)frame->build_id,
                      frame->line,
                      frame->line ? 0 : frame->offset,
                      frame->inlined};
    bool added;
    struct frame *unique = table_get(&all_frames, key, sizeof key, sizeof *unique, &added);
    if (added)
        *unique = *frame;
    return unique;
}

const struct stack *stack_intern(const struct frame *const *frames, size_t count)
{
    static const struct stack empty;
    if (count == 0)
        return &empty;
    size_t bytes = count * sizeof(void *);
    struct stack *stack = table_get(&all_stacks, frames, bytes, sizeof *stack + bytes, NULL);
    stack->count = count;
    memcpy(stack->frames, frames, bytes);
    return stack;
}

static const char *module_and_offset(const struct frame *frame)
{
    if (!*frame->module)
        return text_format("0x%" PRIx64, frame->offset);
    return text_format("%s+0x%" PRIx64, text_base_name(frame->module), frame->offset);
}

const char *frame_name(const struct frame *frame)
{
    return *frame->function ? frame->function : module_and_offset(frame);
}

const char *frame_place(const struct frame *frame)
{
    if (!*frame->file)
        return module_and_offset(frame);
    return frame->line ? text_format("%s:%" PRIu32, frame->file, frame->line) : frame->file;
}

const char *frame_module_file(const struct frame *frame)
{
    static struct table files;
    bool added;
    const char **file = table_get(&files, &frame->module, sizeof(void *), sizeof *file, &added);
    if (added) {
        char *path = realpath(frame->module, NULL);
        *file = path ? text_from(path) : frame->module;
        free(path);
    }
    return *file;
}

bool stack_is_runtime_module(const char *path)
{
    static const char *const prefixes[] = {"libc.so", "libstdc++.so", "libc++.so", "ld-linux",
                                           "libtracegc-descriptors"};
    const char *name = text_base_name(path);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool frame_in_runtime(const struct frame *frame)
{
    return stack_is_runtime_module(frame->module);
}

bool frame_is_standard(const struct frame *frame)
{
    static const char *const folders[] = {"/include/c++/", "/library/alloc/src/",
                                          "/library/core/src/", "/library/std/src/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strstr(frame->file, folders[i]))
            return true;
    static const char *const scopes[] = {"std::", "core::", "alloc::"};
    for (size_t i = 0; !*frame->file && i < sizeof scopes / sizeof *scopes; i++)
        if (lines_after(frame->function + (*frame->function == '<'), scopes[i]))
            return true;
    return frame_in_runtime(frame);
}

bool stack_is_start_up(const char *function)
{
    static const char *const names[] = {"__libc_start_call_main",
                                        "__libc_start_main",
                                        "start_thread",
                                        "clone",
                                        "clone3",
                                        "__clone3"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(function, names[i]) == 0)
            return true;
    return false;
}

size_t stack_depth_to_main(const struct stack *stack)
{
    for (size_t depth = stack->count; depth > 0; depth--)
        if (strcmp(stack->frames[depth - 1]->function, "main") == 0)
            return depth;
    for (size_t depth = 1; depth < stack->count; depth++)
        if (stack_is_start_up(stack->frames[depth]->function) &&
            frame_in_runtime(stack->frames[depth]))
            return depth;
    return stack->count;
}

size_t stack_first_own_frame(const struct stack *stack)
{
    for (size_t i = 0, depth = stack_depth_to_main(stack); i < depth; i++)
        if (!frame_is_standard(stack->frames[i]))
            return i;
    return 0;
}

const char *stack_summary(const struct stack *stack)
{
    size_t depth = stack_depth_to_main(stack), first = stack_first_own_frame(stack);
    const char *summary = text_from("");
    for (size_t i = first; i < depth && i < first + SUMMARY_FRAMES; i++) {
        const struct frame *frame = stack->frames[i];
        summary = text_format("%s%s%s", summary, i > first ? " < " : "",
                              demangle_brief(frame_name(frame)));
        if (frame->line)
            summary = text_format("%s (%s:%" PRIu32 ")", summary, text_base_name(frame->file),
                                  frame->line);
    }
    return summary;
}
