#include "scan/unwind/cursor.h"

#include "base/os.h"

#include <string.h>

/* Between signal frames the stack pointer rises, so only those can make a walk go round. */
enum { MAX_SIGNAL_FRAMES = 256 };

static NOINLINE bool make_readable(struct unwind_cursor *cursor, uintptr_t address)
{
    if (!os_is_readable(address))
        return false;
    uintptr_t page = align_down(address, os_page_bytes());
    if (page != cursor->readable.end)
        cursor->readable.start = page;
    cursor->readable.end = page + os_page_bytes();
    return true;
}

static bool load(struct unwind_cursor *cursor, uintptr_t address, uintptr_t *word)
{
    if (address % sizeof *word ||
        (UNLIKELY(!range_holds(cursor->readable, address)) && !make_readable(cursor, address)))
        return false;
    memcpy(word, (const void *)address, sizeof *word);
    return true;
}

static bool load_context(struct unwind_cursor *cursor, uintptr_t context)
{
    cursor->interrupted = true;
    cursor->link = cursor->pc_source = cursor->fp_source = 0;
    return load(cursor, context + UNWIND_FP_OFFSET, &cursor->fp) &&
           load(cursor, context + UNWIND_SP_OFFSET, &cursor->sp) &&
           load(cursor, context + UNWIND_PC_OFFSET, &cursor->pc) &&
           (!UNWIND_LINK_OFFSET || load(cursor, context + UNWIND_LINK_OFFSET, &cursor->link));
}

struct unwind_cursor unwind_cursor_of(const struct stopped_thread *thread)
{
    uintptr_t context = (uintptr_t)thread->context;
    struct unwind_cursor cursor = {.readable = {context, context + sizeof *thread->context}};
    load_context(&cursor, context);
    if (!thread->by_signal) {
        cursor.interrupted = false;
        cursor.link = 0;
    }
    return cursor;
}

const struct unwind_rule *unwind_cursor_rule(struct unwind_cursor *cursor)
{
    /* After a call that does not return, the return address may lie in the next function. */
    uintptr_t address = cursor->pc - !cursor->interrupted;
    if (!cursor->module || !range_holds(cursor->module->identity.range, address))
        cursor->module = modules_at(address);
    return unwind_rules_find(cursor->module, address);
}

static bool find_base(struct unwind_cursor *cursor, const struct unwind_rule *rule, uintptr_t *base)
{
    *base = (rule->base == UNWIND_FROM_SP ? cursor->sp : cursor->fp) + (uintptr_t)rule->base_offset;
    if (rule->base == UNWIND_SAVED)
        return load(cursor, *base, base);
    return rule->base == UNWIND_FROM_SP || rule->base == UNWIND_FROM_FP;
}

static uintptr_t source_of(enum unwind_place place, int32_t offset, uintptr_t base, uintptr_t fp)
{
    if (place == UNWIND_AT_BASE || place == UNWIND_AT_FP)
        return (place == UNWIND_AT_BASE ? base : fp) + (uintptr_t)offset;
    return 0;
}

bool unwind_cursor_step(struct unwind_cursor *cursor, const struct unwind_rule *rule)
{
    if (rule->base == UNWIND_SIGNAL)
        return load_context(cursor, cursor->sp + UNWIND_SIGNAL_CONTEXT_OFFSET);
    uintptr_t base;
    /* Only a function that has not saved its link register can have an empty frame. */
    if (!find_base(cursor, rule, &base) || base < cursor->sp + !cursor->link)
        return false;
    cursor->pc_source = source_of(rule->return_place, rule->return_offset, base, cursor->fp);
    cursor->fp_source = source_of(rule->fp_place, rule->fp_offset, base, cursor->fp);

    cursor->pc = rule->return_place == UNWIND_IN_REGISTER ? cursor->link : 0;
    if (rule->fp_place == UNWIND_LOST)
        cursor->fp = 0;
    if ((cursor->fp_source && !load(cursor, cursor->fp_source, &cursor->fp)) ||
        (cursor->pc_source && !load(cursor, cursor->pc_source, &cursor->pc)))
        return false;
    cursor->pc &= UNWIND_CODE_ADDRESS_MASK;
    cursor->sp = base;
    cursor->link = 0;
    cursor->interrupted = false;
    return cursor->pc != 0;
}

bool unwind_walk(const struct stopped_thread *thread,
                 bool (*visit)(void *argument, uintptr_t pc, uintptr_t sp), void *argument)
{
    struct unwind_cursor cursor = unwind_cursor_of(thread);
    for (int signal_frames = 0; signal_frames < MAX_SIGNAL_FRAMES;) {
        if (!visit(argument, cursor.pc, cursor.sp))
            return false;
        const struct unwind_rule *rule = unwind_cursor_rule(&cursor);
        if (!rule || !unwind_cursor_step(&cursor, rule))
            return rule && rule->base == UNWIND_OUTERMOST;
        signal_frames += rule->base == UNWIND_SIGNAL;
    }
    return false;
}
