#include "report/symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/support/lines.h"
#include "report/support/text.h"

struct module *symbols_module(const struct snapshot *snapshot, uint64_t id, uint64_t address)
{
    if (id != 0)
        return table_find(&snapshot->modules, &id, sizeof id);
    struct module *found = NULL;
    for (size_t i = 0; i < snapshot->modules.values.count; i++) {
        struct module *module = snapshot->modules.values.items[i];
        if (address < module->start || address >= module->end)
            continue;
        found = module;
        if (!(module->flags & SNAPSHOT_MODULE_UNLOADED))
            break;
    }
    return found;
}

/* A running process may be in a container, and its executable may have been replaced on disk. */
static struct binary *open_through_process(pid_t pid, const struct module *module)
{
    char *file = module->flags & SNAPSHOT_MODULE_EXECUTABLE
                     ? memory_format("/proc/%d/exe", pid)
                     : memory_format("/proc/%d/%s/%s", pid, module->path[0] == '/' ? "root" : "cwd",
                                     module->path);
    struct binary *binary = binary_open(file, module->path, module->build_id);
    free(file);
    return binary;
}

static struct binary *binary_of(const struct snapshot *snapshot, struct module *module)
{
    if (!module || module->searched)
        return module ? module->binary : NULL;
    module->searched = true;
    message_progress("reading the symbols of %s", module->name);
    if (snapshot->live_pid)
        module->binary = open_through_process(snapshot->live_pid, module);
    /* Without a build id, only a fresh snapshot can be trusted to match the file. */
    if (!module->binary && (*module->build_id || snapshot->fresh))
        module->binary = binary_open(module->path, module->path, module->build_id);
    if (!module->binary)
        module->binary = binary_open_by_build_id(module->build_id);
    return module->binary;
}

static const struct stack *look_up(struct snapshot *snapshot, const struct code_symbol *code)
{
    struct module *module = symbols_module(snapshot, code->module, code->address);
    uint64_t offset = code->address - (module ? module->bias : 0);
    struct frame found[BINARY_MAX_INLINE_DEPTH];
    size_t count = code->stored_count;
    for (size_t i = 0; i < count; i++)
        found[i] = code->stored[i];

    if (count == 0 || !*found[0].file) {
        struct binary *binary = binary_of(snapshot, module);
        struct frame stored = count ? found[0] : frame_blank();
        count = binary ? binary_find_frames(binary, offset, found) : 1;
        if (!binary || (count == 1 && !*found[0].function))
            found[0] = stored;
    }

    const struct frame *frames[BINARY_MAX_INLINE_DEPTH];
    for (size_t i = 0; i < count; i++) {
        found[i].module = module ? module->name : text_from("");
        found[i].build_id = module ? module->build_id : text_from("");
        found[i].offset = offset;
        found[i].inlined = i + 1 < count;
        found[i].in_executable = module && (module->flags & SNAPSHOT_MODULE_EXECUTABLE);
        frames[i] = frame_intern(&found[i]);
    }
    return stack_intern(frames, count);
}

const struct stack *symbols_call(struct snapshot *snapshot, struct site_frame call)
{
    /* The return address itself may belong to the next line, or even the next function. */
    struct code_symbol *code = snapshot_code_symbol(snapshot, call.module, call.return_address - 1);
    if (!code->frames)
        code->frames = look_up(snapshot, code);
    return code->frames;
}

const struct stack *symbols_site(struct snapshot *snapshot, struct site *site)
{
    if (!site)
        return stack_intern(NULL, 0);
    if (!site->stack) {
        ARRAY(const struct frame *) frames = {0};
        for (size_t i = 0; i < site->frame_count; i++) {
            const struct stack *call = symbols_call(snapshot, site->frames[i]);
            for (size_t j = 0; j < call->count; j++)
                ARRAY_APPEND(frames, call->frames[j]);
        }
        site->stack = stack_intern(frames.items, frames.count);
        free(frames.items);
    }
    return site->stack;
}

bool symbols_variable(struct snapshot *snapshot, const struct snapshot_root *root,
                      struct symbol *found)
{
    const struct symbol *stored = snapshot->variables.items;
    size_t rank = memory_rank(stored, snapshot->variables.count, sizeof *stored, root->address);
    if (rank > 0 && root->address - stored[rank - 1].start < stored[rank - 1].bytes) {
        *found = stored[rank - 1];
        return true;
    }

    bool global = root->kind == SNAPSHOT_ROOT_GLOBAL;
    if (!global && root->detail == 0)
        return false;
    struct module *module = symbols_module(snapshot, global ? 0 : root->detail, root->address);
    struct binary *binary = binary_of(snapshot, module);
    if (!binary)
        return false;
    uint64_t offset = global ? root->address - module->bias : root->code_address;
    if (!binary_find_symbol(binary, global ? SYMBOL_VARIABLE : SYMBOL_THREAD_LOCAL, offset, found))
        return false;
    found->start += root->address - offset;
    return true;
}

const char *symbols_class(const struct symbol *vtable)
{
    const char *name = vtable->name ? lines_after(vtable->name, "vtable for ") : NULL;
    return name ? text_from(name) : NULL;
}

struct symbol symbols_vtable(struct snapshot *snapshot, uint64_t address)
{
    struct symbol found = {0};
    struct snapshot_root word = {.kind = SNAPSHOT_ROOT_GLOBAL, .address = address - 1};
    bool named = address && symbols_variable(snapshot, &word, &found) && symbols_class(&found);
    return named ? found : (struct symbol){0};
}
