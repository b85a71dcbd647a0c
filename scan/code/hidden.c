#include "scan/code/hidden.h"

#include "base/arch.h"
#include "base/arch_calls.h"
#include "base/os.h"
#include "scan/code/biased.h"
#include "scan/code/torn.h"
#include "scan/code/walk.h"
#include "scan/memory/mapped_files.h"
#include "scan/unwind/cursor.h"

#define UNWALKABLE "libunwind cannot walk the stacks"

/* Between signal frames the stack pointer rises, so only those can make a walk go round. */
enum { MOST_SIGNAL_FRAMES = 256 };

struct search {
    const struct memory *memory;
    int tid;
    root_fn *visit;
    void *argument;
    uintptr_t plain_pages[16];
};

static void visit_bytes(void *argument, struct range bytes)
{
    const struct search *search = argument;
    search->visit(search->argument, &(struct root){bytes, ROOT_REGISTERS, .is_copy = true,
                                                   .tid = search->tid, .name = ""});
}

static void visit_address(void *argument, uintptr_t address)
{
    const struct search *search = argument;
    if (range_holds(search->memory->heap, address))
        visit_bytes(argument, (struct range){(uintptr_t)&address, (uintptr_t)(&address + 1)});
}

/* To load from a device has effects, a file may be cut short at any moment, and a page that is not
 * resident may wait for a stopped thread to supply it. */
static bool is_plain(void *argument, uintptr_t address)
{
    struct search *search = argument;
    uintptr_t page = align_down(address, os_page_bytes());
    uintptr_t *known = &search->plain_pages[page / os_page_bytes() % COUNT_OF(search->plain_pages)];
    if (*known == page)
        return true;
    const struct mappings *mappings = &search->memory->layout.mappings;
    const struct mapping *mapping = mappings_from(mappings, page);
    if (!mapping || !range_holds(mapping->range, page) || mapping->kind == MAPPING_DEVICE ||
        mapping->kind == MAPPING_SHARED_FILE ||
        (mapping->kind == MAPPING_PRIVATE_FILE && !range_holds(search->memory->heap, page) &&
         mapped_files_may_shrink(mappings, mapping)))
        return false;
    unsigned char resident = 1;
    os_call(SYS_mincore, page, 1, &resident);
    *known = resident & 1 ? page : 0;
    return resident & 1;
}

static bool is_code(uintptr_t return_address)
{
    const struct module *module = modules_at(return_address - 1);
    const struct unwind_rule *rule = module ? unwind_rules_find(module, return_address - 1) : NULL;
    return rule && rule->base != UNWIND_UNKNOWN;
}

/* A stub that leads to another library has no rule that we can follow, but no frame either: its
 * caller's address is in the link register, or under the two words that lazy binding pushes. */
static bool leave_stub(struct unwind_cursor *cursor)
{
    uintptr_t caller = cursor->link, sp = cursor->sp;
    for (int words = 0; words < 3 && !is_code(caller); words++, sp += sizeof caller)
        walk_read(&caller, sp, sizeof caller);
    *cursor = (struct unwind_cursor){caller, sp, .fp = cursor->fp};
    return is_code(caller);
}

/* A libunwind that we do not understand finds no rule for any code, ours included. */
static bool can_walk(void)
{
    return is_code((uintptr_t)hidden_each + 1);
}

void hidden_each(const struct memory *memory, const struct stopped_thread *thread, root_fn *visit,
                 void *argument)
{
    struct search search = {memory, thread->tid, visit, argument, {0}};
    if (!can_walk())
        world_fail(memory->world, UNWALKABLE);
    walk_forget_pages();
    const struct module *library = modules_at((uintptr_t)hidden_each);
    struct unwind_cursor cursor = unwind_cursor_of(thread);
    const ucontext_t *context = thread->context;
    struct live_frame frame;
    for (int signal_frames = 0; signal_frames < MOST_SIGNAL_FRAMES;) {
        if (context)
            code_load_registers(context, frame.registers);
        /* A thread that waits in the kernel is in the middle of no copy. */
        if (context && cursor.interrupted && modules_at(cursor.pc) != library &&
            !arch_call_is_under_way(context))
            torn_each(context, is_plain, visit_bytes, &search);
        frame.pc = cursor.pc;
        frame.interrupted = cursor.interrupted;
        frame.registers[UNWIND_SP_COLUMN] = cursor.sp;
        frame.registers[UNWIND_FP_COLUMN] = cursor.fp;
        if (!(frame.rule = unwind_cursor_rule(&cursor))) {
            world_fail(memory->world, UNWALKABLE);
            return;
        }
        bool is_signal = frame.rule->base == UNWIND_SIGNAL;
        context = is_signal ? (const ucontext_t *)(cursor.sp + UNWIND_SIGNAL_CONTEXT_OFFSET) : NULL;
        signal_frames += is_signal;
        frame.slots = (struct range){cursor.sp - ARCH_RED_ZONE_BYTES, cursor.sp + 4 * KIB};
        bool stepped = frame.interrupted && frame.rule->base == UNWIND_UNKNOWN
                           ? leave_stub(&cursor)
                           : unwind_cursor_step(&cursor, frame.rule);
        /* Arguments that came on the stack lie beyond the frame's end. */
        frame.slots.end = max_size(frame.slots.end, stepped ? cursor.sp + KIB : 0);
        if (!is_signal && frame.rule->module && frame.rule->module != library)
            biased_each(&frame, visit_address, &search);
        if (!stepped)
            return;
        for (size_t i = 0; !is_signal && i < COUNT_OF(unwind_preserved); i++)
            if (frame.rule->saved_offsets[i])
                walk_read(&frame.registers[unwind_preserved[i].column],
                          cursor.sp + (uintptr_t)frame.rule->saved_offsets[i], sizeof(uintptr_t));
    }
}
