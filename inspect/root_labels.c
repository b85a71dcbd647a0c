#include "inspect/root_labels.h"

#include "base/elf.h"
#include "base/os.h"
#include "inspect/frames.h"
#include "inspect/spaces.h"

#include <sys/auxv.h>

/* More than glibc's own record of a thread, which lies beside the thread-local variables. */
enum { THREAD_RECORD_BYTES = 2400 };

struct labeller {
    struct snapshot_encoder *encoder;
    struct pointer_finder *finder;
    const struct stopped_world *stopped;
    space_list spaces;
    const struct stopped_thread *main_thread;
    struct range main_dtv; /* the other threads' are blocks */

    /* Of the root under way. */
    const struct root *root;
    const struct stopped_thread *thread;
    bool mapping_named;
    uintptr_t module_page; /* the page that in_module speaks of */
    bool in_module;

    const struct stopped_thread *walked; /* whose frames these are */
    struct frames frames;
};

static const struct stopped_thread *thread_with(const struct stopped_world *stopped, int tid)
{
    for (size_t i = 0; tid && i < stopped->threads.count; i++)
        if (stopped->threads.items[i].tid == tid)
            return &stopped->threads.items[i];
    return NULL;
}

static const struct frames *frames_of_thread(struct labeller *labeller)
{
    if (labeller->walked != labeller->thread)
        frames_load(&labeller->frames, labeller->walked = labeller->thread);
    return &labeller->frames;
}

static void label_frame(const struct labeller *labeller, enum snapshot_root_kind kind,
                        const struct frame *frame, struct snapshot_root *label)
{
    label->kind = kind;
    label->owner = (uint64_t)labeller->root->tid;
    label->detail = frame ? frame->depth : 0;
    label->code_address = frame ? frame->return_address : 0;
}

static struct range executable_tls_offsets(void)
{
    struct elf_object executable;
    bool found = elf_object_at(getauxval(AT_ENTRY), &executable);
    for (size_t i = 0; found && i < executable.segment_count; i++) {
        const Elf64_Phdr *segment = &executable.segments[i];
        if (segment->p_type != PT_TLS)
            continue;
        uintptr_t start =
            (uintptr_t)unwind_arch_executable_tls(segment->p_memsz, max_size(segment->p_align, 1));
        return (struct range){start, start + segment->p_memsz};
    }
    return (struct range){0};
}

/* The table that leads to the variables of modules that were opened later. Its length lies before
 * it, and its entries are pairs of words. */
static struct range dtv_of(const struct stopped_thread *thread)
{
    uintptr_t place = thread ? thread->thread_pointer + UNWIND_DTV_OFFSET : 0;
    const uintptr_t *dtv = place && os_is_readable(place) ? *(uintptr_t *const *)place : NULL;
    if (!dtv || !os_is_readable((uintptr_t)(dtv - 2)))
        return (struct range){0};
    return (struct range){(uintptr_t)dtv, (uintptr_t)(dtv + 2 * (dtv[-2] + 1))};
}

/* libc is loaded after most libraries, so most of their variables lie nearer than its errno. */
static bool label_thread_local(const struct stopped_thread *thread, struct snapshot_root *label)
{
    if (!thread)
        return false;
    intptr_t offset = (intptr_t)(label->address - thread->thread_pointer);
    intptr_t errno_offset = (intptr_t)((uintptr_t)&errno - arch_thread_pointer());
    intptr_t lowest = errno_offset < 0 ? errno_offset : -THREAD_RECORD_BYTES;
    intptr_t highest = errno_offset < 0 ? THREAD_RECORD_BYTES : errno_offset;
    if (offset < lowest || offset > highest)
        return false;
    label->kind = SNAPSHOT_ROOT_THREAD_LOCAL;
    label->owner = (uint64_t)thread->tid;
    const struct module *executable = modules_at(getauxval(AT_ENTRY));
    struct range offsets = executable_tls_offsets();
    if (range_holds(offsets, (uintptr_t)offset)) {
        label->detail = executable->id;
        label->code_address = (uintptr_t)offset - offsets.start;
    }
    return true;
}

static bool label_precise_heap(const space_list *spaces, struct snapshot_root *label)
{
    size_t low = 0;
    for (size_t high = spaces->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spaces->items[middle].range.end <= label->address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == spaces->count || !range_holds(spaces->items[low].range, label->address))
        return false;
    label->kind = SNAPSHOT_ROOT_PRECISE_HEAP;
    label->owner = spaces->items[low].heap;
    return true;
}

static bool is_in_module(struct labeller *labeller, uintptr_t address)
{
    uintptr_t page = align_down(address, os_page_bytes());
    if (page != labeller->module_page)
        labeller->in_module = modules_at(address);
    labeller->module_page = page;
    return labeller->in_module;
}

static void label_memory(struct labeller *labeller, struct snapshot_root *label)
{
    const struct root *root = labeller->root;
    if (label_thread_local(labeller->thread ? labeller->thread : labeller->main_thread, label) ||
        label_precise_heap(&labeller->spaces, label))
        return;
    if (range_holds(labeller->main_dtv, label->address)) {
        label->kind = SNAPSHOT_ROOT_THREAD_LOCAL;
        label->owner = (uint64_t)labeller->main_thread->tid;
        return;
    }
    if (root->kind == ROOT_STACK && labeller->thread) {
        label_frame(labeller, SNAPSHOT_ROOT_STACK,
                    frames_holder_of_word(frames_of_thread(labeller), label->address), label);
        return;
    }
    if (is_in_module(labeller, label->address)) {
        label->kind = SNAPSHOT_ROOT_GLOBAL;
        return;
    }
    label->kind = root->kind == ROOT_ADDED ? SNAPSHOT_ROOT_RANGE : SNAPSHOT_ROOT_MAPPING;
    label->owner = root->range.start;
    if (label->kind == SNAPSHOT_ROOT_MAPPING && !labeller->mapping_named) {
        snapshot_put_record(labeller->encoder, SNAPSHOT_MAPPING);
        snapshot_put_number(labeller->encoder, root->range.start);
        snapshot_put_number(labeller->encoder, root->range.end);
        snapshot_put_string(labeller->encoder, root->name);
        labeller->mapping_named = true;
    }
}

static void write_pointer(void *argument, uintptr_t address, const struct slot *target)
{
    struct labeller *labeller = argument;
    const struct root *root = labeller->root;
    struct snapshot_root label = {.target = target->start};
    if (root->kind == ROOT_REGISTERS && labeller->thread) {

        label_frame(labeller, SNAPSHOT_ROOT_REGISTER,
                    frames_holder_of_register(frames_of_thread(labeller), slot_range(target)),
                    &label);
    } else if (root->kind == ROOT_KERNEL) {
        label.kind = SNAPSHOT_ROOT_KERNEL;
    } else if (!root->is_copy) {
        label.address = address;
        label_memory(labeller, &label);
    }
    snapshot_put_root(labeller->encoder, &label);
}

static void write_root(void *argument, const struct root *root)
{
    struct labeller *labeller = argument;
    if (!labeller->thread || labeller->thread->tid != root->tid)
        labeller->thread = thread_with(labeller->stopped, root->tid);
    labeller->root = root;
    labeller->mapping_named = false;
    pointers_in_root(labeller->finder, root, write_pointer, labeller);
}

void root_labels_write(struct graph_writer *writer, enum root_scope scope)
{
    const struct process *process = writer->subject->process;
    struct labeller labeller = {writer->encoder, &writer->finder, &process->stopped,
                                .main_thread =
                                    thread_with(&process->stopped, process->stopped.pid)};
    labeller.main_dtv = dtv_of(labeller.main_thread);
    spaces_list(&labeller.spaces);
    collector_each_root(writer->subject->collector, scope, write_root, &labeller);
    array_release(&labeller.spaces);
    frames_release(&labeller.frames);
}
