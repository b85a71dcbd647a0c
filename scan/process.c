#include "scan/process.h"

#include "scan/kernel/handed.h"
#include "scan/kernel/rings.h"
#include "scan/memory/clone.h"
#include "scan/memory/copy.h"
#include "scan/memory/extents.h"
#include "scan/memory/pools.h"
#include "scan/memory/read.h"
#include "scan/memory/written.h"
#include "scan/restless.h"
#include "scan/roots.h"
#include "scan/sandbox/sandbox.h"
#include "scan/threads/glibc_threads.h"

static struct process *process_of(struct world *world)
{
    return (struct process *)world;
}

static void resume(struct world *world)
{
    memory_thaw(&process_of(world)->memory);
    stop_resume(&process_of(world)->stopped);
}

/* Where writes are tracked, that must have begun first. */
static void read_ahead(struct world *world)
{
    struct process *process = process_of(world);
    struct memory *memory = &process->memory;
    if (process->reads_ahead && (memory->tracking.userfaultfd < 0 || memory->tracking.roots_armed))
        process->read_ahead_bytes += pools_read_ahead(memory);
}

static reason stop(struct world *world)
{
    struct process *process = process_of(world);
    /* The program could see the descriptors that looking at its other threads takes. */
    reason why = task_has_own_descriptors() ? sandbox_check_threads() : NULL;
    if (why || (why = stop_world(&process->stopped, process->requester)))
        return why;
    int tid = process->stopped.threads.count ? process->stopped.threads.items[0].tid : 0;
    if ((why = memory_freeze(&process->memory, tid, handed_has(HANDED_SHARED_FILE))))
        resume(world);
    return why;
}

static void each_root(struct world *world, enum root_scope scope, root_fn *visit, void *argument)
{
    roots_each(&process_of(world)->memory, &process_of(world)->stopped, scope, visit, argument);
}

static bool each_fragile(struct world *world, range_fn *visit, void *argument)
{
    return memory_each_fragile(&process_of(world)->memory, visit, argument) &&
           !process_of(world)->heap_has_guards && !handed_has(HANDED_USERFAULTFD);
}

static void read_memory(struct world *world, struct range range, void *buffer, bytes_fn *visit,
                        void *argument)
{
    read_range(&process_of(world)->memory, range, buffer, visit, argument);
}

/* The program's own userfaultfd would hear of our reads, and a mapping can belong to one only. */
static bool reads_beside(struct world *world)
{
    struct process *process = process_of(world);
    if (handed_has(HANDED_USERFAULTFD) || !task_has_own_descriptors() || !copy_is_atomic())
        return false;
    if (process->may_be_dumpable && handed_has(HANDED_NEW_IDENTITY) &&
        !handed_has(HANDED_UNDUMPABLE))
        memory_open_undumpable(&process->memory);
    memory_open(&process->memory);
    return process->memory.pagemap >= 0 && process->memory.can_scan;
}

static bool track(struct world *world)
{
    return !rings_have_buffers() && reads_beside(world) &&
           written_track(&process_of(world)->memory);
}

static void each_written(struct world *world, root_fn *visit, void *argument)
{
    written_each(&process_of(world)->memory, visit, argument);
    if (!memory_is_frozen(&process_of(world)->memory))
        return;
    each_root(world, ROOTS_WRITTEN, visit, argument);
    if (rings_have_buffers())
        world_fail(world, "writes can no longer be tracked");
}

static void untrack(struct world *world)
{
    written_untrack(&process_of(world)->memory);
}

static bool start_clone(struct world *world, void (*body)(void *), void *argument)
{
    struct process *process = process_of(world);
    return process->stopped.proc_usable && !rings_are_busy() &&
           clone_start(&process->memory, body, argument);
}

static bool await_clone(struct world *world)
{
    return clone_await(&process_of(world)->memory);
}

static reason each_extent(struct world *world, extent_fn *visit, void *argument,
                          struct mapping_count *count)
{
    return extents_each(process_of(world)->memory.heap, visit, argument, count);
}

static bool each_present(struct world *world, struct range range, present_fn *visit, void *argument)
{
    return extents_each_present(&process_of(world)->memory, range, visit, argument);
}

static reason each_restless(struct world *world, range_fn *visit, void *argument)
{
    return restless_each(&process_of(world)->memory, &process_of(world)->stopped, visit, argument);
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
    .prepare = read_ahead,
    .stop = stop,
    .resume = resume,
    .each_root = each_root,
    .each_fragile = each_fragile,
    .read = read_memory,
    .reads_beside = reads_beside,
    .track = track,
    .each_written = each_written,
    .untrack = untrack,
    .clone = start_clone,
    .await_clone = await_clone,
    .each_extent = each_extent,
    .each_present = each_present,
    .each_restless = each_restless,
    .parallel = parallel,
};

void process_init(struct process *process, struct range heap,
                  void (*each_heap_range)(range_fn *, void *))
{
    glibc_threads_init();
    process->world.methods = &methods;
    process->memory.world = &process->world;
    process->memory.heap = heap;
    process->memory.each_heap_range = each_heap_range;
    process->memory.pagemap = process->memory.tracking.userfaultfd = -1;
}

void process_begin(struct process *process, const struct stopped_thread *requester)
{
    process->requester = requester;
    process->reads_ahead = false;
    process->read_ahead_bytes = 0;
}

void process_end(struct process *process)
{
    pools_forget();
    process->memory.deferred.count = 0;
    memory_close(&process->memory);
    for (size_t i = 0; i < MOST_HELPERS; i++)
        task_release(&process->helpers[i]);
}
