#include "inspect/frames.h"

#include "base/arch_calls.h"
#include "base/os.h"

#include <gnu/libc-version.h>
#include <string.h>

/* Words further out than this are the thread's, with no frame named. */
enum { MOST_FRAMES = 1024, REGISTERS = COUNT_OF(unwind_preserved) };

static const struct module *our_module(void)
{
    return modules_at((uintptr_t)unwind_preserved);
}

static void load_registers(const struct stopped_thread *thread, uintptr_t values[REGISTERS])
{
    for (size_t i = 0; i < REGISTERS; i++)
        memcpy(&values[i], (const char *)thread->context + unwind_preserved[i].context_offset,
               sizeof *values);
}

/* Where the frame that the cursor has just left saved a register, or 0. */
static uintptr_t saved_at(const struct unwind_cursor *cursor, const struct unwind_rule *rule,
                          size_t index)
{
    uintptr_t address = cursor->sp + (uintptr_t)rule->saved_offsets[index];
    bool valid = rule->saved_offsets[index] && address % sizeof address == 0 &&
                 (range_holds(cursor->readable, address) || os_is_readable(address));
    return valid ? address : 0;
}

void frames_load(struct frames *frames, const struct stopped_thread *thread)
{
    struct unwind_cursor cursor = unwind_cursor_of(thread);
    uintptr_t values[REGISTERS], places[REGISTERS] = {0};
    load_registers(thread, values);
    frames->list.count = frames->registers.count = 0;

    for (size_t depth = 1; frames->list.count < MOST_FRAMES;) {
        struct frame frame = {cursor.sp, cursor.sp, cursor.pc + cursor.interrupted, depth};
        const struct unwind_rule *rule = unwind_cursor_rule(&cursor);
        bool stepped = rule && unwind_cursor_step(&cursor, rule);
        if (stepped && rule->base != UNWIND_SIGNAL)
            frame.end = cursor.sp;
        if (!array_push(&frames->list, frame) || !stepped)
            return;
        depth += rule->module != our_module();
        for (size_t i = 0; i < REGISTERS; i++) {
            uintptr_t place = saved_at(&cursor, rule, i);
            if (place &&
                array_push(&frames->registers,
                           (struct held_register){places[i], values[i], frames->list.count - 1})) {
                places[i] = place;
                values[i] = *(const uintptr_t *)place;
            }
        }
    }
}

void frames_release(struct frames *frames)
{
    array_release(&frames->list);
    array_release(&frames->registers);
}

/* A frame of ours has the depth of the program's frame that called it. */
static const struct frame *program_frame(const struct frames *frames, size_t index)
{
    const struct frame *list = frames->list.items;
    while (index + 1 < frames->list.count && list[index + 1].depth == list[index].depth)
        index++;
    return index < frames->list.count ? &list[index] : NULL;
}

const struct frame *frames_holder_of_word(const struct frames *frames, uintptr_t address)
{
    for (size_t i = 0; i < frames->registers.count; i++)
        if (frames->registers.items[i].saved_at == address)
            return program_frame(frames, frames->registers.items[i].frame);
    for (size_t i = 0; i < frames->list.count; i++) {
        const struct frame *frame = &frames->list.items[i];
        if (range_holds((struct range){frame->sp, frame->end}, address))
            return program_frame(frames, i);
    }
    return NULL;
}

const struct frame *frames_holder_of_register(const struct frames *frames, struct range block)
{
    for (size_t i = 0; i < frames->registers.count; i++) {
        const struct held_register *held = &frames->registers.items[i];
        if (!held->saved_at && range_holds(block, held->value))
            return program_frame(frames, held->frame);
    }
    return program_frame(frames, 0);
}

bool frames_is_runtime(const struct module *module)
{
    return module == our_module() || module == modules_at((uintptr_t)gnu_get_libc_version());
}

bool frames_in_system_call(const struct stopped_thread *thread)
{
    return thread->by_signal && frames_is_runtime(modules_at(unwind_cursor_of(thread).pc)) &&
           arch_call_is_under_way(thread->context);
}

struct program_state frames_program_state(const struct stopped_thread *thread,
                                          void (*passed)(uintptr_t value))
{
    struct unwind_cursor cursor = unwind_cursor_of(thread);
    struct program_state state = {.sp = cursor.sp};
    load_registers(thread, state.registers);
    for (const struct unwind_rule *rule; (rule = unwind_cursor_rule(&cursor));) {
        if (!frames_is_runtime(rule->module)) {
            state.pc = cursor.pc;
            break;
        }
        if (rule->base == UNWIND_SIGNAL || !unwind_cursor_step(&cursor, rule))
            break;
        state.sp = cursor.sp;
        for (size_t i = 0; i < REGISTERS; i++) {
            const uintptr_t *place = (const uintptr_t *)saved_at(&cursor, rule, i);
            if (place && passed)
                passed(state.registers[i]);
            if (place)
                state.registers[i] = *place;
        }
    }
    return state;
}
