#include "inspect/dump.h"

#include "base/os.h"
#include "collector/marking.h"
#include "collector/shelf/shelf.h"
#include "format/channel_protocol.h"
#include "inspect/describe.h"
#include "inspect/notes.h"
#include "inspect/root_labels.h"
#include "inspect/samples.h"
#include "inspect/spaces.h"
#include "inspect/summary.h"
#include "scan/memory/memory_limit.h"

#include <sys/mman.h>

/* Only what is written gets touched. An edge takes little more than the word that it stands for. */
#define ROOM_FOR_ROOTS_BYTES (4 * GIB)
#define LEAST_BYTES (4 * MIB)
#define LARGEST_OBJECT_BYTES MIB
#define LOWEST_MODULE (2 * MIB)
#define LOCK_PATIENCE_NS (500 * MS_NS)

/* Shared with the clone. */
struct dump {
    struct channel_parcel parcel;
    struct snapshot_encoder encoder;
    size_t used_bytes, capacity_bytes;
    uint8_t bytes[];
};

static bool append(void *argument, const void *bytes, size_t count)
{
    struct dump *dump = argument;
    if (count > dump->capacity_bytes - dump->used_bytes)
        return false;
    memcpy(dump->bytes + dump->used_bytes, bytes, count);
    dump->used_bytes += count;
    return true;
}

static struct dump *create(size_t wanted_bytes)
{
    for (size_t bytes = max_size(wanted_bytes, LEAST_BYTES); bytes >= LEAST_BYTES; bytes /= 4) {
        struct dump *dump = own_map_sparse(sizeof *dump + bytes, true);
        if (dump) {
            dump->capacity_bytes = bytes;
            return dump;
        }
    }
    return NULL;
}

static void start_briefly(struct dump *dump, const struct subject *subject, uint64_t flags)
{
    dump->used_bytes = 0;
    snapshot_encoder_start(&dump->encoder, append, dump);
    describe_process(&dump->encoder, subject, flags);
}

static void start(struct dump *dump, const struct subject *subject, uint64_t flags)
{
    start_briefly(dump, subject, flags);
    describe_memory(&dump->encoder, subject);
    describe_statistics(&dump->encoder, subject);
}

struct dump *dump_summary(const struct subject *subject, enum dump_depth depth, size_t most_bytes)
{
    const uint64_t flags = SNAPSHOT_PROCESS_NO_GRAPH | SNAPSHOT_PROCESS_SUMMARY;
    struct dump *dump = own_map(sizeof *dump + most_bytes);
    if (!dump)
        return NULL;
    dump->capacity_bytes = most_bytes;
    for (size_t stacks = SUMMARY_MOST_STACKS; stacks > 0; stacks /= 2) {
        start_briefly(dump, subject, flags);
        if (depth != DUMP_BRIEF)
            describe_memory(&dump->encoder, subject);
        describe_statistics(&dump->encoder, subject);
        if (depth != DUMP_BRIEF)
            summary_describe(&dump->encoder, stacks);
        if (snapshot_encoder_finish(&dump->encoder))
            return dump;
    }
    dump_release(dump);
    return NULL;
}

struct dump *dump_statistics(const struct subject *subject, reason refusal)
{
    struct dump *dump = create(LEAST_BYTES);
    if (!dump)
        return NULL;
    start(dump, subject, SNAPSHOT_PROCESS_NO_GRAPH);
    if (refusal)
        describe_setting(&dump->encoder, CHANNEL_REFUSAL_SETTING, refusal);
    summary_describe(&dump->encoder, 0);
    if (lock_acquire_until(&inspect_lock, os_now_ns() + LOCK_PATIENCE_NS)) {
        spaces_describe_heaps(&dump->encoder);
        lock_release(&inspect_lock);
    }
    snapshot_encoder_finish(&dump->encoder);
    return dump;
}

static void write_edge(void *argument, uintptr_t address, const struct slot *target)
{
    struct snapshot_encoder *encoder = argument;
    snapshot_put_edge(encoder, target->start, address - encoder->block_address);
}

static struct snapshot_block describe_block(const struct subject *subject, const struct slot *slot)
{
    struct snapshot_block block = {.address = slot->start, .slot_bytes = slot->bytes};
    if (subject->checked) {
        struct note note = notes_of_slot(slot);
        block.site = note.site;
        block.requested_bytes = slot->bytes - note.slack_bytes;
        block.flags =
            SNAPSHOT_BLOCK_REQUESTED | (note_is_inherited(note) ? SNAPSHOT_BLOCK_IGNORED : 0);
    } else if (state_load(slot->state) & SLOT_SAMPLED) {
        struct sample sample = samples_get(slot);
        block.site = sample.site;
        block.weight_bytes = sample_bytes(sample, slot);
        block.flags = sample.site ? SNAPSHOT_BLOCK_WEIGHT : 0;
    }
    return block;
}

/* An object points two words into its vtable, past an offset of 0 and the type's description. */
static bool looks_like_vtable(uintptr_t word)
{
    const uintptr_t *offset = (const uintptr_t *)word - 2;
    return modules_at((uintptr_t)offset) && os_is_readable((uintptr_t)offset) && *offset == 0;
}

/* 0 if the block does not start with one. */
static uintptr_t vtable_of(struct graph_writer *writer, const struct slot *slot)
{
    const struct collector *collector = writer->subject->collector;
    if (slot->bytes > LARGEST_OBJECT_BYTES || marks_is_careful(&collector->marks, slot_range(slot)))
        return 0;
    uintptr_t word = *(const uintptr_t *)slot->start;
    if (word < LOWEST_MODULE || word % sizeof word ||
        range_holds(heap_range(collector->heap), word))
        return 0;
    uintptr_t *answer =
        &writer->vtable_answers[word / sizeof word % COUNT_OF(writer->vtable_answers)];
    if ((*answer & ~(uintptr_t)1) != word)
        *answer = word | looks_like_vtable(word);
    return *answer & 1 ? word : 0;
}

void dump_block(struct graph_writer *writer, const struct slot *slot)
{
    const struct subject *subject = writer->subject;
    struct snapshot_encoder *encoder = writer->encoder;
    if (encoder->failed || world_failure(subject->collector->world))
        return;
    struct snapshot_block block = describe_block(subject, slot);
    bool may_be_lost = subject->checked && marks_is_white(&subject->collector->marks, slot->start);
    uintptr_t vtable = vtable_of(writer, slot);
    block.site = describe_site(encoder, (site_id)block.site, may_be_lost ? notes_test_of(slot) : 0);
    block.flags |= (block.site ? SNAPSHOT_BLOCK_SITE : 0) | (vtable ? SNAPSHOT_BLOCK_VTABLE : 0);
    snapshot_put_block(encoder, &block);
    if (vtable)
        snapshot_put_edge(encoder, vtable, 0);
    pointers_in_block(&writer->finder, slot_range(slot), write_edge, encoder);
    if (state_load(slot->state) & SLOT_KEPT) {
        bool by_loader = sites_at((site_id)block.site)->in_loader;
        snapshot_put_root(encoder,
                          &(struct snapshot_root){
                              .kind = by_loader ? SNAPSHOT_ROOT_RUNTIME : SNAPSHOT_ROOT_KEPT,
                              .target = slot->start,
                          });
    }
}

static void write_block(void *writer, const struct slot *slot)
{
    dump_block(writer, slot);
}

/* In a stop or in the clone. The marks only say which blocks must be read with care. */
static void write_heap(struct graph_writer *writer, enum root_scope scope)
{
    struct collector *collector = writer->subject->collector;
    marking_begin(collector, MARKS_PRIVATE);
    marking_whiten(collector);
    marking_survey(collector);
    if (!world_failure(collector->world)) {
        root_labels_write(writer, scope);
        heap_each_block(collector->heap, write_block, writer);
    }
    marking_end(collector);
    spaces_describe_heaps(writer->encoder);
    describe_reclaimed(writer->encoder, writer->subject);
    describe_modules(writer->encoder);
}

static void write_in_clone(void *writer)
{
    write_heap(writer, ROOTS_CLONED);
}

static void write_absent(void *encoder, struct range range)
{
    snapshot_put_record(encoder, SNAPSHOT_SHELVED);
    snapshot_put_number(encoder, range.start);
    snapshot_put_number(encoder, range_bytes(range));
}

/* False if it failed, or the clone did not deliver. */
static bool write_graph(struct dump *dump, const struct subject *subject, bool use_clone)
{
    struct world *world = subject->collector->world;
    struct graph_writer writer = {subject, .encoder = &dump->encoder};
    start(dump, subject, 0);
    if (subject->collector->shelf)
        shelf_each_absent(subject->collector->shelf, write_absent, &dump->encoder);
    if (!collector_stop(subject->collector))
        return false;
    ARRAY_OF(int) tids = {0};
    const struct stopped_world *stopped = &subject->process->stopped;
    for (size_t i = 0; i < stopped->threads.count; i++)
        if (!array_push(&tids, stopped->threads.items[i].tid))
            break;
    if (pointers_begin(&writer.finder, subject->collector, POINTERS_TO_ANY))
        use_clone ? root_labels_write(&writer, ROOTS_NOT_CLONED) : write_heap(&writer, ROOTS_ALL);
    bool cloned =
        use_clone && !world_failure(world) && world->methods->clone(world, write_in_clone, &writer);
    collector_resume(subject->collector);
    bool whole =
        (cloned ? world->methods->await_clone(world) : !use_clone) && !world_failure(world);
    for (size_t i = 0; whole && i < tids.count; i++)
        describe_thread(&dump->encoder, tids.items[i]);
    array_release(&tids);
    if (whole && !snapshot_encoder_finish(&dump->encoder))
        world_fail(world, "no memory is left for the snapshot");
    pointers_end(&writer.finder);
    return whole && !world_failure(world);
}

struct dump *dump_graph(const struct subject *subject, bool may_clone)
{
    struct world *world = subject->collector->world;
    struct dump *dump = create(min_size(2 * (heap_used_bytes(subject->collector->heap) +
                                             heap_shelved_bytes(subject->collector->heap)) +
                                            ROOM_FOR_ROOTS_BYTES,
                                        memory_available_bytes() / 2));
    if (!dump || (may_clone && write_graph(dump, subject, true)) ||
        (!world_failure(world) && write_graph(dump, subject, false)))
        return dump;
    start(dump, subject, 0);
    describe_incomplete(&dump->encoder, world_failure(world));
    describe_reclaimed(&dump->encoder, subject);
    describe_modules(&dump->encoder);
    snapshot_encoder_finish(&dump->encoder);
    return dump;
}

struct range dump_bytes(const struct dump *dump)
{
    return (struct range){(uintptr_t)dump->bytes, (uintptr_t)dump->bytes + dump->used_bytes};
}

void dump_leave_as_parcel(struct dump *dump, uint64_t knock)
{
    dump->parcel = (struct channel_parcel){knock, (uintptr_t)dump->bytes, dump->used_bytes};
    os_call(SYS_mprotect, dump, os_page_bytes(), PROT_READ);
}

void dump_release(struct dump *dump)
{
    own_unmap(dump);
}
