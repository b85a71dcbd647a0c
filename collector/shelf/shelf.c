#include "collector/shelf/shelf.h"

#include "base/print.h"
#include "base/task.h"
#include "collector/heap/arena.h"
#include "collector/heap/chunks.h"
#include "collector/shelf/calls.h"
#include "collector/shelf/errands.h"
#include "collector/shelf/handover.h"
#include "collector/shelf/reading.h"
#include "collector/shelf/usage.h"

#include <sys/mman.h>

#define NOTABLE_BYTES (64 * MIB)

void shelf_init(struct shelf *shelf, struct collector *collector, struct option_text directory,
                size_t limit_bytes)
{
    shelf->collector = collector;
    shelf->heap = collector->heap;
    shelf->limit_bytes = limit_bytes;
    shelf->mapping_room = PTRDIFF_MAX;
    long length = directory.start[0] == '/' ? 0 : os_call(SYS_getcwd, shelf->directory, PATH_MAX);
    size_t used = length > 0 ? (size_t)length - 1 : 0;
    print_format(shelf->directory + used, PATH_MAX - used, "%s%.*s", used ? "/" : "",
                 (int)directory.length, directory.start);
    shelf->heap->vacating.argument = shelf;
    struct lock **vacancy = collector->extra_locks;
    while (*vacancy)
        vacancy++;
    *vacancy = &shelf->writing_lock;
}

void shelf_set_in_use(struct shelf *shelf, bool in_use)
{
    shelf->collector->shelf = in_use ? shelf : NULL;
    if (in_use)
        shelf->heap->vacating.run = shelf_vacate;
}

static bool look(struct shelf *shelf)
{
    if (!task_has_own_descriptors() || !records_renew(shelf))
        return false;
    reading_close_windows(shelf);
    records_look(shelf, (struct chunk_run){0, shelf->records.count});
    if (!shelf->sees_pages && shelf->heap->shelved_bytes)
        shelf->collector->statistics.shelf_trouble =
            "the page tables are hidden, so what comes back is unknown";
    shelf->resident_bytes = 0;
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++)
        shelf->resident_bytes += pages_bytes(shelf->records.items[chunk].present);
    return true;
}

void shelf_begin(struct shelf *shelf, struct shelving_plan plan)
{
    shelf->in_cycle = true;
    shelf->plan = plan;
    if (!(shelf->has_looked = look(shelf))) {
        if (!task_has_own_descriptors())
            shelf_complain(shelf, "no thread can be started to write them");
        return;
    }
    shelf->pressure = shelving_pressure(plan, shelf->resident_bytes);
    if (shelf->watching)
        usage_measure(shelf);
}

static void add_bytes(void *total, struct range range)
{
    *(size_t *)total += range_bytes(range);
}

static void publish(struct shelf *shelf)
{
    size_t bytes = 0;
    shelf_each_absent(shelf, add_bytes, &bytes);
    shelf->collector->statistics.on_shelf_bytes = bytes;
    shelf->collector->statistics.shelf_disk_bytes = records_disk_bytes(shelf);
}

/* Unlike MADV_DONTNEED, this cannot lose a write that comes at the same moment. */
static void drop_run(void *argument, struct chunk_run run)
{
    struct shelf *shelf = argument;
    os_advise(chunk_range(shelf->heap, run.first, run.end - run.first), MADV_PAGEOUT);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        shelf->collector->statistics.shelved_bytes += pages_bytes(record->present & ~record->kept);
        record->came_back = false;
    }
    records_look(shelf, run);
    /* Pages that a child maps too do not go this way. */
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        page_set left = record->present & ~record->kept;
        shelf->collector->statistics.shelved_bytes -= record->came_back ? 0 : pages_bytes(left);
        record->errand = left && !record->came_back ? ERRAND_WRITE : ERRAND_NONE;
    }
}

static bool holds_shelved_chunk(const struct span *span)
{
    for (size_t i = 0; i < span->chunks; i++)
        if (chunk_is_shelved(&span[i]))
            return true;
    return false;
}

/* Gives the allocator back the spans that have left the shelf, or were emptied under
 * [layout-held], and the chunks that could not be vacated when they were freed. */
static void reopen(struct shelf *shelf)
{
    struct heap *heap = shelf->heap;
    for (size_t chunk = 1; chunk < shelf->records.count; chunk++) {
        struct span *span = &heap->spans[chunk];
        enum span_kind kind = span_kind(span);
        bool set_aside = atomic_load(&span->shelving) & CHUNK_SET_ASIDE;
        if (!set_aside && (kind < SPAN_SLOTS || span->first != chunk || span->access == SPAN_OPEN))
            continue;
        struct lock *lock =
            kind == SPAN_SLOTS ? &heap->arenas[span->arena].lock : &heap->chunks.lock;
        shelf_lock(shelf, lock);
        bool same = span_kind(span) == kind && span->first == chunk;
        if (set_aside) {
            shelf_vacate_late(shelf, chunk);
        } else if (same && kind == SPAN_LARGE) {
            span->access = holds_shelved_chunk(span) ? SPAN_SHELVED : SPAN_OPEN;
        } else if (same && lock == &heap->arenas[span->arena].lock) {
            if (span->free_slots == span_slot_count(span) && !shelf->collector->stopped)
                arena_settle(heap, span, 0, false);
            else if (span->access == SPAN_SHELVED && !holds_shelved_chunk(span))
                arena_open(heap, span);
        }
        shelf_unlock(shelf, lock);
    }
}

/* A chunk that realloc() or madvise() may have left with some of a file, and did not. */
static void correct_flags(struct shelf *shelf)
{
    shelf_lock(shelf, &shelf->heap->chunks.lock);
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++) {
        struct span *span = &shelf->heap->spans[chunk];
        const struct shelf_record *record = &shelf->records.items[chunk];
        if (chunk_is_shelved(span) && record->plain && !record->inode &&
            (atomic_load(&span->shelving) & CHUNK_CALM))
            chunk_set_shelved(shelf->heap, span, false);
    }
    shelf_unlock(shelf, &shelf->heap->chunks.lock);
}

/* A few secrets are not worth a line, but a heap under mlockall() is. */
static void complain_of_special_pages(struct shelf *shelf)
{
    size_t bytes = 0;
    for (const struct shelf_record *record = shelf->records.items;
         record < shelf->records.items + shelf->records.count; record++)
        bytes +=
            record->errand == ERRAND_WRITE && !record->plain ? pages_bytes(record->present) : 0;
    if (bytes >= NOTABLE_BYTES)
        shelf_complain(shelf, "the program has locked or protected them, or marked them secret");
}

void shelf_put_away(struct shelf *shelf)
{
    struct chunk_run all = {0, shelf->records.count};
    if (!shelf->has_looked || world_failure(shelf->collector->world) ||
        os_now_ns() < shelf->rests_until_ns || !errands_choose(shelf) || !records_survey(shelf))
        return;
    correct_flags(shelf);
    records_each_errand(shelf, all, ERRAND_DROP, drop_run, shelf);
    errands_add_repacking(shelf);
    if (shelf->mapping_room > 0)
        handover_restore(shelf, all);
    handover_write(shelf);
    complain_of_special_pages(shelf);
}

void shelf_end(struct shelf *shelf)
{
    if (!shelf->collector->audit) {
        /* Roots that cannot be known are no reason to keep what lies unused. */
        _Atomic(reason) *failure = &shelf->collector->world->failure;
        reason why = *failure;
        if (why && shelf->collector->longest_stop_ns && shelf->pressure.excess_bytes)
            atomic_compare_exchange_strong(failure, &why, NULL);
        shelf_put_away(shelf);
    }
    shelf->in_cycle = false;
    if (!shelf->has_looked)
        return;
    reopen(shelf);
    if ((shelf->watching = shelf->pressure.watches))
        usage_watch(shelf);
    publish(shelf);
}

void shelf_count(struct shelf *shelf)
{
    if (!shelf->files.count || !look(shelf))
        return;
    records_survey(shelf);
    publish(shelf);
}

bool shelf_restore(struct shelf *shelf, struct range range)
{
    if (!look(shelf) || !records_survey(shelf))
        return false;
    struct chunk_run run = chunks_meeting(shelf->heap, range, shelf->records.count);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        if (!chunk_is_shelved(&shelf->heap->spans[chunk]))
            continue;
        record->errand = ERRAND_RESTORE;
        record_return(record);
    }
    handover_restore(shelf, run);
    reopen(shelf);
    publish(shelf);
    return !world_failure(shelf->collector->world);
}
