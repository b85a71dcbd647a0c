#include "inspect/live_roots.h"

#include "base/address_map.h"
#include "inspect/buffers.h"
#include "inspect/frames.h"
#include "inspect/notes.h"

/* A call from the program into libc, which a thread is in. */
struct call {
    struct range frames_below;
    uintptr_t pc;
};

struct trimming {
    const struct subject *subject;
    struct pointer_finder *finder;
    struct call asker;
    buffer_list buffers; /* in the asker's frames */
    ARRAY_OF(struct call) waiters;
    struct address_map waiter_by_tid;
};

/* Of the one search that can be under way. */
static struct marker *marker;

static void add_pointer(uintptr_t value)
{
    marker_add_pointer(marker, value);
}

static struct call add_registers(const struct stopped_thread *thread, void (*passed)(uintptr_t))
{
    struct program_state state = frames_program_state(thread, passed);
    for (size_t i = 0; i < COUNT_OF(state.registers); i++)
        add_pointer(state.registers[i]);
    add_pointer(thread->thread_pointer);
    return (struct call){{arch_context_sp(thread->context) - ARCH_RED_ZONE_BYTES, state.sp},
                         state.pc};
}

static void find_waiters(struct trimming *trimming)
{
    const struct stopped_world *stopped = &trimming->subject->process->stopped;
    for (size_t i = 0; i < stopped->threads.count; i++) {
        const struct stopped_thread *thread = &stopped->threads.items[i];
        if (!frames_in_system_call(thread))
            continue;
        struct call waiter = add_registers(thread, add_pointer);
        struct address_entry entry = {(uintptr_t)thread->tid, {trimming->waiters.count}};
        if (waiter.pc && array_push(&trimming->waiters, waiter))
            address_map_put(&trimming->waiter_by_tid, entry);
    }
}

static void add_if_from_this_call(void *argument, uintptr_t address, const struct slot *target)
{
    (void)address;
    const struct call *waiter = argument;
    site_id site = notes_of_slot(target).site;
    size_t index = 0, count = sites_frame_count(site);
    while (index < count && frames_is_runtime(sites_frame(site, index)->module))
        index++;
    if (index == count || sites_frame(site, index)->address + 1 == waiter->pc)
        add_pointer(target->start);
}

static void add_part(struct root root, struct range part)
{
    root.range = range_overlap(root.range, part);
    if (range_bytes(root.range))
        marker_add_root(marker, &root);
}

static void add_unless_left_over(void *buffer, uintptr_t address, const struct slot *target)
{
    (void)address;
    if (buffers_may_hold(buffer, notes_of_slot(target).site))
        add_pointer(target->start);
}

static void add_upper_part(struct trimming *trimming, const struct root *root, uintptr_t from)
{
    for (size_t i = 0; i < trimming->buffers.count; i++) {
        struct buffer *buffer = &trimming->buffers.items[i];
        struct root doubtful = *root;
        doubtful.range = range_overlap(root->range, buffer->words);
        if (!range_bytes(doubtful.range) || doubtful.range.start < from)
            continue;
        add_part(*root, (struct range){from, doubtful.range.start});
        pointers_in_root(trimming->finder, &doubtful, add_unless_left_over, buffer);
        from = doubtful.range.end;
    }
    add_part(*root, (struct range){from, UINTPTR_MAX});
}

static void add_root(void *argument, const struct root *root)
{
    struct trimming *trimming = argument;
    const struct address_entry *entry =
        address_map_get(&trimming->waiter_by_tid, (uintptr_t)root->tid);
    struct call *call = entry ? &trimming->waiters.items[entry->values[0]] : &trimming->asker;
    struct root doubtful = *root;
    if (root->kind != ROOT_REGISTERS ||
        (!entry && root->tid != trimming->subject->process->requester->tid)) {
        doubtful.range =
            range_overlap(root->range, root->is_copy ? (struct range){0} : call->frames_below);
        if (!range_bytes(doubtful.range)) {
            add_upper_part(trimming, root, 0);
            return;
        }
        add_part(*root, (struct range){0, doubtful.range.start});
        add_upper_part(trimming, root, doubtful.range.end);
    }
    if (entry)
        pointers_in_root(trimming->finder, &doubtful, add_if_from_this_call, call);
}

void live_roots_mark(const struct subject *subject, struct pointer_finder *finder)
{
    marker = &subject->collector->marker;
    struct trimming trimming = {subject, finder,
                                .asker = add_registers(subject->process->requester, NULL)};
    if (subject->checked) {
        find_waiters(&trimming);
        buffers_find(&trimming.buffers, subject->process->requester);
    }
    subject->process->memory.unsearched_tid = subject->process->requester->tid;
    collector_each_root(subject->collector, ROOTS_ALL, add_root, &trimming);
    subject->process->memory.unsearched_tid = 0;
    array_release(&trimming.buffers);
    array_release(&trimming.waiters);
    own_unmap(trimming.waiter_by_tid.entries);
}
