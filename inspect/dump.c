#include "inspect/dump.h"

#include "base/own.h"
#include "inspect/describe.h"
#include "inspect/notes.h"
#include "inspect/root_labels.h"
#include "inspect/spaces.h"
#include "runtime/instance.h"
#include "scan/memory/memory_limit.h"

#define NO_MEMORY "no memory is left for the snapshot"

/* Only what is written gets touched. An edge takes little more than the word that it stands for. */
#define ROOM_FOR_ROOTS_BYTES (4 * GIB)
#define LEAST_BYTES (4 * MIB)
#define LOCK_PATIENCE_NS (500 * MS_NS)

/* Shared with the clone. */
struct dump {
    struct snapshot_encoder encoder;
    size_t used_bytes, capacity_bytes;
    uint8_t bytes[];
};

struct graph_writer {
    struct snapshot_encoder *encoder;
    struct pointer_finder finder;
    ARRAY_OF(int) tids;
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

static void start(struct dump *dump, uint64_t flags)
{
    dump->used_bytes = 0;
    snapshot_encoder_start(&dump->encoder, append, dump);
    describe_process(&dump->encoder, flags);
    describe_statistics(&dump->encoder);
}

struct dump *dump_statistics(void)
{
    struct dump *dump = create(LEAST_BYTES);
    if (!dump)
        return NULL;
    start(dump, SNAPSHOT_PROCESS_NO_GRAPH);
    if (lock_acquire_until(&notes_lock, os_now_ns() + LOCK_PATIENCE_NS)) {
        spaces_describe_heaps(&dump->encoder);
        lock_release(&notes_lock);
    }
    snapshot_encoder_finish(&dump->encoder);
    return dump;
}

static void write_edge(void *argument, uintptr_t address, const struct slot *target)
{
    struct snapshot_encoder *encoder = argument;
    snapshot_put_edge(encoder, target->start, address - encoder->block_address);
}

static struct snapshot_block describe_block(const struct slot *slot)
{
    struct snapshot_block block = {.address = slot->start, .slot_bytes = slot->bytes};
    if (instance.checked) {
        struct note note = notes_of_slot(slot);
        block.site = note.site;
        block.requested_bytes = slot->bytes - note.slack_bytes;
        block.flags =
            SNAPSHOT_BLOCK_REQUESTED | (note.forks == notes_forks ? 0 : SNAPSHOT_BLOCK_IGNORED);
    } else if (state_load(slot->state) & SLOT_NOTED) {
        struct sample sample = notes_sample(slot);
        block.site = sample.site;
        block.weight_bytes = sample_bytes(sample, slot);
        block.flags = sample.site ? SNAPSHOT_BLOCK_WEIGHT : 0;
    }
    block.flags |= block.site ? SNAPSHOT_BLOCK_SITE : 0;
    return block;
}

void dump_block(struct snapshot_encoder *encoder, struct pointer_finder *finder,
                const struct slot *slot)
{
    if (encoder->failed || world_failure(instance.collector.world))
        return;
    struct snapshot_block block = describe_block(slot);
    describe_site(encoder, (site_id)block.site);
    snapshot_put_block(encoder, &block);
    pointers_in_block(finder, (struct range){slot->start, slot->start + slot->bytes}, write_edge,
                      encoder);
    if (state_load(slot->state) & SLOT_KEPT) {
        bool by_loader = sites_at((site_id)block.site)->in_loader;
        snapshot_put_root(encoder,
                          &(struct snapshot_root){
                              .kind = by_loader ? SNAPSHOT_ROOT_RUNTIME : SNAPSHOT_ROOT_KEPT,
                              .target = slot->start,
                          });
    }
}

static void write_block(void *argument, const struct slot *slot)
{
    struct graph_writer *writer = argument;
    dump_block(writer->encoder, &writer->finder, slot);
}

/* The marks only say which blocks must be read with care. */
static void write_frozen(struct graph_writer *writer, enum root_scope scope)
{
    struct collector *collector = &instance.collector;
    if (!marks_create(&collector->marks, collector->heap, false)) {
        world_fail(collector->world, NO_MEMORY);
        return;
    }
    marks_whiten(&collector->marks, collector->heap, false);
    marks_note_fragile(&collector->marks, collector->world);
    root_labels_write(writer->encoder, &writer->finder, scope);
    heap_each_block(collector->heap, write_block, writer);
    marks_destroy(&collector->marks);
    spaces_describe_heaps(writer->encoder);
    describe_reclaimed(writer->encoder);
    describe_modules(writer->encoder);
}

static void write_in_clone(void *writer)
{
    write_frozen(writer, ROOTS_CLONED);
}

/* In a stop. Returns whether the rest is left to a clone. */
static bool write_in_stop(struct graph_writer *writer, bool use_clone)
{
    struct world *world = instance.collector.world;
    const struct stopped_world *stopped = &instance.process.stopped;
    for (size_t i = 0; i < stopped->threads.count; i++)
        if (!array_push(&writer->tids, stopped->threads.items[i].tid))
            break;
    if (!pointers_begin(&writer->finder, &instance.collector, POINTERS_TO_ANY))
        world_fail(world, NO_MEMORY);
    else if (use_clone)
        root_labels_write(writer->encoder, &writer->finder, ROOTS_NOT_CLONED);
    else
        write_frozen(writer, ROOTS_ALL);
    return use_clone && !world_failure(world) &&
           world->methods->clone(world, write_in_clone, writer);
}

/* False if it failed, or the clone did not deliver. */
static bool write_graph(struct dump *dump, bool use_clone)
{
    struct world *world = instance.collector.world;
    struct graph_writer writer = {.encoder = &dump->encoder};
    start(dump, 0);
    if (!collector_freeze(&instance.collector))
        return false;
    bool cloned = write_in_stop(&writer, use_clone);
    collector_thaw(&instance.collector);
    bool whole =
        (cloned ? world->methods->await_clone(world) : !use_clone) && !world_failure(world);
    if (whole) {
        for (size_t i = 0; i < writer.tids.count; i++)
            describe_thread(&dump->encoder, writer.tids.items[i]);
        if (!snapshot_encoder_finish(&dump->encoder))
            world_fail(world, NO_MEMORY);
    }
    pointers_end(&writer.finder);
    array_release(&writer.tids);
    return whole && !world_failure(world);
}

struct dump *dump_graph(bool may_clone)
{
    struct world *world = instance.collector.world;
    struct dump *dump =
        create(min_size(2 * heap_used_bytes(instance.collector.heap) + ROOM_FOR_ROOTS_BYTES,
                        memory_available_bytes() / 2));
    if (!dump || (may_clone && write_graph(dump, true)) ||
        (!world_failure(world) && write_graph(dump, false)))
        return dump;
    start(dump, 0);
    describe_incomplete(&dump->encoder, world_failure(world));
    describe_reclaimed(&dump->encoder);
    describe_modules(&dump->encoder);
    snapshot_encoder_finish(&dump->encoder);
    return dump;
}

struct range dump_bytes(const struct dump *dump)
{
    return (struct range){(uintptr_t)dump->bytes, (uintptr_t)dump->bytes + dump->used_bytes};
}

void dump_release(struct dump *dump)
{
    own_unmap(dump);
}
