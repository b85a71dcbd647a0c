#include "scan/threads/stacks.h"

#include "base/arch.h"
#include "scan/threads/glibc_threads.h"
#include "scan/unwind/unwind.h"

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

void stacks_add_claim(struct process *process, struct range range, int tid)
{
    if (range.start < range.end && !array_push(&process->claims, (struct claim){range, tid}))
        world_fail(&process->world, "no memory is left for the list of roots");
}

static void claim_live(struct process *process, const struct stopped_thread *thread,
                       struct range stack, bool is_main)
{
    uintptr_t live = stack.start;
    if (reaches_entry(thread, stack, is_main))
        live = max_size(live, arch_context_sp(thread->context) -
                                  (thread->by_signal ? ARCH_RED_ZONE_BYTES : 0));
    stacks_add_claim(process, (struct range){stack.start, live}, 0);
    stacks_add_claim(process, (struct range){live, stack.end}, thread->tid);
}

/* The threads are sorted by thread pointer, which lies in or just after the descriptor. */
static const struct stopped_thread *find_stopped(const struct process *process,
                                                 const struct glibc_thread *thread)
{
    const struct stopped_thread *stopped = process->by_thread_pointer.items;
    size_t low = 0, high = process->by_thread_pointer.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (stopped[middle].thread_pointer < thread->descriptor.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < process->by_thread_pointer.count && stopped[low].tid == thread->tid ? &stopped[low]
                                                                                     : NULL;
}

static void claim_glibc_stack(void *argument, const struct glibc_thread *thread)
{
    struct process *process = argument;
    struct range stack = thread->stack;
    if (!range_bytes(stack))
        return;
    if (thread->tid) {
        const struct stopped_thread *stopped = find_stopped(process, thread);
        if (stopped)
            claim_live(process, stopped, stack, false);
        return;
    }
    /* Only the descriptor of a thread that has exited matters: it holds the result and the dtv. */
    stacks_add_claim(process, (struct range){stack.start, thread->descriptor.start}, 0);
    stacks_add_claim(process, (struct range){thread->descriptor.end, stack.end}, 0);
    if (thread->cached)
        stacks_add_claim(process, thread->spent, 0);
}

static void claim_main_stack(struct process *process)
{
    const struct mapping *mapping = mappings_from(&process->mappings, (uintptr_t)__libc_stack_end);
    if (!mapping || (process->mappings.from_proc && strcmp(mapping->name, "[stack]") != 0))
        return;
    for (size_t i = 0; i < process->stopped.threads.count; i++) {
        const struct stopped_thread *thread = &process->stopped.threads.items[i];
        if (thread->tid == process->pid &&
            range_holds(mapping->range, arch_context_sp(thread->context)))
            claim_live(process, thread, mapping->range, true);
    }
}

void stacks_claim(struct process *process)
{
    __auto_type sorted = &process->by_thread_pointer;
    size_t count = process->stopped.threads.count;
    sorted->count = 0;
    if (!count || !array_reserve(sorted, count))
        return;
    memcpy(sorted->items, process->stopped.threads.items, count * sizeof *sorted->items);
    array_sort(sorted->items, sorted->count = count, sizeof *sorted->items);
    claim_main_stack(process);
    glibc_threads_each(claim_glibc_stack, process);
}
