#include "scan/threads/stacks.h"

#include "base/arch.h"
#include "scan/threads/glibc_threads.h"
#include "scan/unwind/cursor.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    /* A deeper walk would cost more than the dead words that it can save. */
    MOST_FRAMES = 8192,
    ENTRY_CODE_BYTES = 64,
};

extern void *__libc_stack_end;

struct walk {
    struct range stack;
    uintptr_t sp, pcs[2]; /* of the outermost frames so far; [0] is the outer one */
    size_t frames;
};

static bool climb(void *argument, uintptr_t pc, uintptr_t sp)
{
    struct walk *walk = argument;
    if (sp < walk->sp || !range_holds(walk->stack, sp) || ++walk->frames > MOST_FRAMES)
        return false;
    walk->sp = sp;
    walk->pcs[1] = walk->pcs[0];
    walk->pcs[0] = pc;
    return true;
}

/* A thread begins with two frames of libc's, clone() and start_thread(). A coroutine begins with at
 * most one, makecontext()'s. The main thread begins at the program's entry point. */
static bool reaches_entry(const struct stopped_thread *thread, struct range stack, bool is_main)
{
    struct walk walk = {.stack = stack};
    if (!unwind_walk(thread, climb, &walk))
        return false;
    return is_main ? walk.pcs[0] - getauxval(AT_ENTRY) < ENTRY_CODE_BYTES
                   : glibc_holds_code(walk.pcs[0]) && glibc_holds_code(walk.pcs[1]);
}

struct survey {
    stack_part_fn *visit;
    void *argument;
};

/* The stopped threads by thread pointer, which lies in or just after the descriptor. */
static ARRAY_OF(struct stopped_thread) sorted;

static void split_stack(const struct survey *survey, const struct stopped_thread *thread,
                        struct range stack, bool is_main)
{
    uintptr_t live = stack.start;
    if (reaches_entry(thread, stack, is_main))
        live = max_size(live, arch_context_sp(thread->context) -
                                  (thread->by_signal ? ARCH_RED_ZONE_BYTES : 0));
    survey->visit(survey->argument, (struct range){stack.start, live}, 0);
    survey->visit(survey->argument, (struct range){live, stack.end}, thread->tid);
}

static void split_glibc_stack(void *argument, const struct glibc_thread *thread)
{
    const struct survey *survey = argument;
    struct range stack = thread->stack;
    if (!range_bytes(stack))
        return;
    if (thread->tid) {
        size_t at = array_search(sorted.items, sorted.count, sizeof *sorted.items,
                                 thread->descriptor.start);
        if (at < sorted.count && sorted.items[at].tid == thread->tid)
            split_stack(survey, &sorted.items[at], stack, false);
        return;
    }
    /* Only the descriptor of a thread that has exited matters: it holds the result and the dtv. */
    survey->visit(survey->argument, (struct range){stack.start, thread->descriptor.start}, 0);
    survey->visit(survey->argument, (struct range){thread->descriptor.end, stack.end}, 0);
    if (thread->cached)
        survey->visit(survey->argument, thread->spent, 0);
}

void stacks_each_part(const struct stopped_world *stopped, const struct mappings *mappings,
                      stack_part_fn *visit, void *argument)
{
    struct survey survey = {visit, argument};
    const struct mapping *first = mappings_from(mappings, (uintptr_t)__libc_stack_end);
    bool is_stack = first && (!mappings->from_proc || strcmp(first->name, "[stack]") == 0);
    sorted.count = 0;
    if (!stopped->threads.count || !array_reserve(&sorted, stopped->threads.count))
        return;
    for (size_t i = 0; i < stopped->threads.count; i++) {
        const struct stopped_thread *thread = &stopped->threads.items[i];
        sorted.items[sorted.count++] = *thread;
        if (is_stack && thread->tid == stopped->pid &&
            range_holds(first->range, arch_context_sp(thread->context)))
            split_stack(&survey, thread, first->range, true);
    }
    array_sort(sorted.items, sorted.count, sizeof *sorted.items);
    glibc_threads_each(split_glibc_stack, &survey);
}
