#include "scan/process.h"

#include "scan/memory/clone.h"
#include "scan/memory/pages.h"
#include "scan/memory/read.h"
#include "scan/memory/written.h"
#include "scan/roots.h"
#include "scan/sandbox/sandbox.h"
#include "scan/threads/glibc_threads.h"

reason process_survey(struct process *process, bool detailed)
{
    pages_open(process);
    reason why = mappings_load(&process->mappings, detailed);
    process->own_count = own_ranges(process->own);
    return why;
}

static void resume(struct world *world)
{
    struct process *process = process_of(world);
    pages_confirm(process);
    /* A thread of the program that drives the cycle must leave no descriptor to be seen. */
    if (!task_is_self())
        pages_close(process);
    process->frozen = false;
    stop_resume(&process->stopped);
}

static reason stop(struct world *world)
{
    struct process *process = process_of(world);
    /* The program could see the descriptors that looking at its other threads takes. */
    reason why = task_has_own_descriptors() ? sandbox_check_threads() : NULL;
    if (why || (why = stop_world(&process->stopped, process->requester)))
        return why;
    process->frozen = true;
    if ((why = process_survey(process, false)))
        resume(world);
    return why;
}

static void parallel(struct world *world, unsigned most, void (*body)(void *), void *argument)
{
    struct task *helpers = process_of(world)->helpers;
    size_t started = 0;
    while (started + 1 < most && started < MOST_HELPERS &&
           task_start(&helpers[started], TASK_SHARED_DESCRIPTORS, body, argument))
        started++;
    body(argument);
    while (started > 0)
        task_await(&helpers[--started]);
}

static const struct world_methods methods = {
    .stop = stop,
    .resume = resume,
    .each_root = roots_each,
    .each_fragile = roots_each_fragile,
    .read = read_range,
    .track = written_track,
    .each_written = written_each,
    .untrack = written_untrack,
    .clone = clone_start,
    .await_clone = clone_await,
    .parallel = parallel,
};

void process_init(struct process *process, struct range heap,
                  void (*each_heap_range)(range_fn *, void *))
{
    glibc_threads_init();
    process->world.methods = &methods;
    process->heap = heap;
    process->each_heap_range = each_heap_range;
    process->pages.pagemap = process->tracking.userfaultfd = -1;
}

void process_begin(struct process *process, const struct stopped_thread *requester)
{
    process->pid = os_pid();
    process->requester = requester;
}

void process_end(struct process *process)
{
    pages_close(process);
    for (size_t i = 0; i < MOST_HELPERS; i++)
        task_release(&process->helpers[i]);
}
