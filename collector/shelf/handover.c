#include "collector/shelf/handover.h"

#include "collector/heap/arena.h"
#include "collector/heap/chunks.h"
#include "collector/shelf/file.h"

#include <string.h>
#include <sys/mman.h>

/* A stop of a few milliseconds, and as much of the page cache as the shelf ever fills. */
#define BATCH_BYTES (16 * MIB)
#define REST_NS (10 * SECOND_NS)

enum { BATCH_CHUNKS = BATCH_BYTES / CHUNK_BYTES, PIECE_CHUNKS = 16, MAPPINGS_PER_RUN = 2 };

static const char too_many_mappings[] = "the process has too many mappings";

struct shipment {
    struct shelf *shelf;
    struct file file;
    size_t offset, count;
    uint32_t chunks[BATCH_CHUNKS]; /* rising, as they lie in the file from the offset on */
    uint8_t buffer[CHUNK_BYTES];
};

static struct range range_of(const struct shelf *shelf, struct chunk_run run)
{
    return chunk_range(shelf->heap, run.first, run.end - run.first);
}

static bool is_due(const struct shelf *shelf, size_t chunk, enum errand errand)
{
    const struct shelf_record *record = &shelf->records.items[chunk];
    return record->errand == errand && record->plain &&
           (atomic_load(&shelf->heap->spans[chunk].shelving) & CHUNK_CALM);
}

/* The first chunks of the rest that are due and lie in a row. */
static struct chunk_run next_run(const struct shelf *shelf, struct chunk_run rest,
                                 enum errand errand, size_t most)
{
    while (rest.first < rest.end && !is_due(shelf, rest.first, errand))
        rest.first++;
    size_t end = rest.first;
    while (end < rest.end && end - rest.first < most && is_due(shelf, end, errand))
        end++;
    return (struct chunk_run){rest.first, end};
}

static void call_off(void *argument, struct range range)
{
    struct shelf *shelf = argument;
    struct chunk_run run = chunks_meeting(shelf->heap, range, shelf->records.count);
    for (size_t chunk = run.first; chunk < run.end; chunk++)
        shelf->records.items[chunk].errand = ERRAND_NONE;
}

/* After this, only we can change a chunk that still has an errand. */
static bool freeze(struct shelf *shelf, bool was_stopped)
{
    struct world *world = shelf->collector->world;
    if (!was_stopped && !collector_stop(shelf->collector))
        return false;
    reason why = world->methods->each_restless(world, call_off, shelf);
    if (why)
        shelf_complain(shelf, why);
    shelf->was_restless = why;
    return !why;
}

static void thaw(struct shelf *shelf, bool was_stopped)
{
    if (!was_stopped)
        collector_resume(shelf->collector);
}

/* A call that makes a page secret takes the lock after it ends [calm], and so comes either before
 * the copy, which is then not made, or after it. */
static reason write_piece(struct shipment *batch, struct chunk_run *rest, size_t most)
{
    struct shelf *shelf = batch->shelf;
    shelf_lock(shelf, &shelf->writing_lock);
    struct chunk_run run = next_run(shelf, *rest, ERRAND_WRITE, min_size(most, PIECE_CHUNKS));
    /* For a chunk that moves from another file: one read, where each page would fault. */
    for (size_t chunk = run.first; chunk < run.end; chunk++)
        if (chunk_is_shelved(&shelf->heap->spans[chunk]))
            os_advise(chunk_range(shelf->heap, chunk, 1), MADV_WILLNEED);
    reason why = file_append(&batch->file, range_of(shelf, run));
    shelf_unlock(shelf, &shelf->writing_lock);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        batch->chunks[batch->count++] = (uint32_t)chunk;
        shelf->records.items[chunk].present = ALL_PAGES;
    }
    /* Splits a huge page now. Part of one that is merely unmapped would not be freed. */
    if (run.end > run.first && (run.first % PIECE_CHUNKS || run.end % REGION_CHUNKS))
        os_advise(range_of(shelf, run), MADV_COLD);
    rest->first = run.end;
    return why;
}

static reason write_batch(struct shipment *batch, struct chunk_run *rest, size_t room_bytes)
{
    struct world *world = batch->shelf->collector->world;
    size_t most = min_size(room_bytes / CHUNK_BYTES, BATCH_CHUNKS);
    reason why = NULL;
    batch->offset = batch->file.bytes;
    batch->count = 0;
    while (!why && batch->count < most && rest->first < rest->end && !world_failure(world))
        why = write_piece(batch, rest, most - batch->count);
    return why || world_failure(world) ? why : file_sync(&batch->file);
}

/* As by a write: a read would map all the neighbours that the page cache still has. */
static void keep_in_ram(void *unused, struct range pages)
{
    enum { POPULATE_WRITE = 23 /* Linux 5.14 */ };
    (void)unused;
    os_advise(pages, POPULATE_WRITE);
}

static void record_handover(struct shipment *batch, size_t chunk)
{
    struct shelf *shelf = batch->shelf;
    struct heap *heap = shelf->heap;
    struct shelf_record *record = &shelf->records.items[chunk];
    struct span *span = &heap->spans[heap->spans[chunk].first];
    if (span_kind(span) == SPAN_SLOTS)
        arena_close(heap, span);
    span->access = SPAN_SHELVED;
    if (record->kept)
        atomic_fetch_or(&span->shelving, CHUNK_KEEPS);
    heap->spans[align_down(chunk, REGION_CHUNKS)].huge = false;
    if (chunk_set_shelved(heap, &heap->spans[chunk], true) || record->came_back)
        shelf->collector->statistics.shelved_bytes += CHUNK_BYTES - pages_bytes(record->kept);
    pages_each_run(heap, chunk, record->kept, keep_in_ram, NULL);
    record->present = record->written = record->kept;
    record->inode = batch->file.inode;
    record->came_back = false;
    record->errand = ERRAND_NONE;
}

static bool may_hand_over(struct shipment *batch, size_t place)
{
    struct heap *heap = batch->shelf->heap;
    size_t chunk = batch->chunks[place];
    return is_due(batch->shelf, chunk, ERRAND_WRITE) &&
           span_kind(&heap->spans[chunk]) >= SPAN_SLOTS &&
           file_equals(&batch->file, batch->offset + place * CHUNK_BYTES,
                       chunk_range(heap, chunk, 1), batch->buffer);
}

/* In a stop. */
static reason map_batch(struct shipment *batch)
{
    struct shelf *shelf = batch->shelf;
    for (size_t first = 0, end; first < batch->count; first = max_size(end, first + 1)) {
        for (end = first; end < batch->count &&
                          batch->chunks[end] - batch->chunks[first] == end - first &&
                          may_hand_over(batch, end);)
            end++;
        /* It is in use after all. */
        if (end == first) {
            record_return(&shelf->records.items[batch->chunks[first]]);
            continue;
        }
        if (atomic_fetch_sub(&shelf->mapping_room, MAPPINGS_PER_RUN) < MAPPINGS_PER_RUN)
            return too_many_mappings;
        if (!file_map_over(&batch->file, batch->offset + first * CHUNK_BYTES,
                           chunk_range(shelf->heap, batch->chunks[first], end - first)))
            return "the kernel would not map the file as plain memory";
        for (size_t place = first; place < end; place++)
            record_handover(batch, batch->chunks[place]);
    }
    return NULL;
}

static reason fill_file(struct shipment *batch, struct chunk_run rest)
{
    struct shelf *shelf = batch->shelf;
    bool was_stopped = shelf->collector->stopped, going = true;
    size_t taken_bytes = records_disk_bytes(shelf), room_bytes = 0;
    reason why = NULL;
    while (going && !why &&
           (rest.first = next_run(shelf, rest, ERRAND_WRITE, 1).first) < rest.end) {
        if ((why = file_room(&batch->file, shelf->limit_bytes, taken_bytes, CHUNK_BYTES,
                             &room_bytes)))
            return why;
        if ((why = write_batch(batch, &rest, room_bytes)))
            file_cut(&batch->file, batch->offset);
        else if ((going = freeze(shelf, was_stopped)))
            why = map_batch(batch);
        thaw(shelf, was_stopped);
        file_evict(&batch->file);
        /* Or each cycle would write the same pages in vain. */
        if (why)
            shelf->rests_until_ns = os_now_ns() + REST_NS;
    }
    if (going && !why)
        shelf->collector->statistics.shelf_trouble = NULL;
    return why;
}

/* A stop costs less than writing a batch that could not be handed over. */
static bool is_still_restless(struct shelf *shelf)
{
    if (!shelf->was_restless)
        return false;
    bool was_stopped = shelf->collector->stopped, frozen = freeze(shelf, was_stopped);
    thaw(shelf, was_stopped);
    return !frozen;
}

void handover_write(struct shelf *shelf)
{
    struct chunk_run all = {0, shelf->records.count};
    if (next_run(shelf, all, ERRAND_WRITE, 1).first == all.end || is_still_restless(shelf))
        return;
    struct shipment *batch = own_map(sizeof *batch);
    reason why = !batch || !array_reserve(&shelf->files, 1) ? "no memory is left to work with"
                 : shelf->mapping_room < MAPPINGS_PER_RUN
                     ? too_many_mappings
                     : file_create(&batch->file, shelf->directory);
    if (!why) {
        batch->shelf = shelf;
        why = fill_file(batch, all);
        /* A file that has gone since the survey may have left its number to this one. */
        struct shelf_file *entry = records_file(shelf, batch->file.inode);
        *(entry ? entry : &shelf->files.items[shelf->files.count++]) =
            (struct shelf_file){batch->file.inode, batch->file.bytes, batch->file.bytes};
        array_sort(shelf->files.items, shelf->files.count, sizeof *shelf->files.items);
        file_close(&batch->file);
    }
    if (why)
        shelf_complain(shelf, why);
    own_unmap(batch);
}

/* Fresh memory in place merges with its neighbours, as memory that is moved there would not. */
static bool restore_run(struct shelf *shelf, struct chunk_run run, void *copy)
{
    struct range range = range_of(shelf, run);
    memcpy(copy, (const void *)range.start, range_bytes(range));
    while (!os_map_over(range)) {
        if (os_is_readable(range.start))
            return false;
        os_sleep(MS_NS);
    }
    memcpy((void *)range.start, copy, range_bytes(range));
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        chunk_set_shelved(shelf->heap, &shelf->heap->spans[chunk], false);
        shelf->collector->statistics.brought_back_bytes += pages_bytes(~record->present);
        record->present = record->written = ALL_PAGES;
        record->inode = record->kept = record->idle_cycles = 0;
        record->came_back = false;
    }
    shelf->mapping_room -= MAPPINGS_PER_RUN;
    return true;
}

/* Reads the chunks of one stop ahead, and returns where they end. */
static size_t fetch_batch(struct shelf *shelf, struct chunk_run rest)
{
    for (size_t count = 0; count < BATCH_CHUNKS && rest.first < rest.end;) {
        struct chunk_run run = next_run(shelf, rest, ERRAND_RESTORE, PIECE_CHUNKS / 4);
        os_advise(range_of(shelf, run), MADV_WILLNEED);
        count += run.end - run.first;
        rest.first = run.end;
    }
    return rest.first;
}

void handover_restore(struct shelf *shelf, struct chunk_run within)
{
    bool was_stopped = shelf->collector->stopped, going = true;
    void *copy = NULL;
    while (going &&
           (within.first = next_run(shelf, within, ERRAND_RESTORE, 1).first) < within.end &&
           (copy || (copy = own_map((size_t)PIECE_CHUNKS * CHUNK_BYTES)))) {
        struct chunk_run rest = {within.first, fetch_batch(shelf, within)}, run;
        for (going = freeze(shelf, was_stopped); going && rest.first < rest.end;
             rest.first = run.end)
            if ((run = next_run(shelf, rest, ERRAND_RESTORE, PIECE_CHUNKS)).first < rest.end)
                going = restore_run(shelf, run, copy);
        thaw(shelf, was_stopped);
        within.first = rest.end;
    }
    own_unmap(copy);
}
