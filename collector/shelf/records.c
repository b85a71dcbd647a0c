#include "collector/shelf/records.h"

#include "base/print.h"

struct chunk_run chunks_meeting(const struct heap *heap, struct range range, size_t count)
{
    range = range_overlap(range, chunk_range(heap, 0, count));
    if (!range_bytes(range))
        return (struct chunk_run){0};
    return (struct chunk_run){(range.start - heap->base) / CHUNK_BYTES,
                              (range.end - 1 - heap->base) / CHUNK_BYTES + 1};
}

page_set pages_meeting(const struct heap *heap, size_t chunk, struct range range)
{
    struct range whole = chunk_range(heap, chunk, 1);
    range = range_overlap(os_pages_around(range), whole);
    if (!range_bytes(range))
        return 0;
    return (page_set)(((1U << range_bytes(range) / SHELF_PAGE_BYTES) - 1)
                      << (range.start - whole.start) / SHELF_PAGE_BYTES);
}

void pages_each_run(const struct heap *heap, size_t chunk, page_set pages, range_fn *visit,
                    void *argument)
{
    uintptr_t start = chunk_range(heap, chunk, 1).start;
    for (unsigned rest = pages; rest;) {
        size_t first = (size_t)__builtin_ctz(rest),
               end = (size_t)__builtin_ctz(rest + (1U << first));
        visit(argument,
              (struct range){start + first * SHELF_PAGE_BYTES, start + end * SHELF_PAGE_BYTES});
        rest = rest >> end << end;
    }
}

void records_each_errand(struct shelf *shelf, struct chunk_run within, enum errand errand,
                         void (*visit)(void *argument, struct chunk_run run), void *argument)
{
    for (size_t first = within.first, end; first < within.end; first = end + 1) {
        for (end = first; end < within.end && shelf->records.items[end].errand == errand;)
            end++;
        if (end > first)
            visit(argument, (struct chunk_run){first, end});
    }
}

bool records_renew(struct shelf *shelf)
{
    size_t count = heap_chunk_count(shelf->heap);
    if (!array_reserve(&shelf->records, count - shelf->records.count))
        return false;
    shelf->records.count = count;
    for (size_t chunk = 0; chunk < count; chunk++) {
        struct span *span = &shelf->heap->spans[chunk];
        struct shelf_record *record = &shelf->records.items[chunk];
        uint8_t flags = atomic_load(&span->shelving);
        if ((flags & (CHUNK_RECORDED | CHUNK_CALM)) != (CHUNK_RECORDED | CHUNK_CALM))
            flags = atomic_fetch_or(&span->shelving, CHUNK_RECORDED | CHUNK_CALM);
        /* Shelved pages that realloc() has moved here did not come back just now. */
        if (!(flags & CHUNK_RECORDED))
            *record = (struct shelf_record){.present = ALL_PAGES};
        if (span_kind(span) < SPAN_SLOTS)
            atomic_fetch_and(&span->shelving, (uint8_t) ~(CHUNK_RECORDED | CHUNK_CALM));
        else if (atomic_load(&span->callers))
            atomic_fetch_and(&span->shelving, (uint8_t)~CHUNK_CALM);
        record->errand = ERRAND_NONE;
        record->plain = false;
    }
    return true;
}

void record_return(struct shelf_record *record)
{
    record->returns += record->returns < UINT8_MAX;
    record->stays_until_ns = os_now_ns() + shelving_stay_ns(record->returns);
}

/* The kernel reports runs in address order, so one chunk at a time is being added up. */
struct look {
    struct shelf *shelf;
    size_t chunk;
    page_set present, written;
};

static void close_chunks_before(struct look *look, size_t end)
{
    struct shelf *shelf = look->shelf;
    for (; look->chunk < end; look->chunk++) {
        struct shelf_record *record = &shelf->records.items[look->chunk];
        page_set back = look->present & ~record->present & ~record->kept;
        if (back && chunk_is_shelved(&shelf->heap->spans[look->chunk])) {
            shelf->collector->statistics.brought_back_bytes += pages_bytes(back);
            record->touched |= back;
            /* Its further pages renew the stay, and do not lengthen it. */
            record->returns -= record->came_back;
            record->came_back = true;
            record_return(record);
        }
        record->present = look->present;
        record->written = look->written;
        look->present = look->written = 0;
    }
}

static void add_present(void *argument, struct range range, bool written)
{
    struct look *look = argument;
    struct chunk_run run = chunks_meeting(look->shelf->heap, range, look->shelf->records.count);
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        close_chunks_before(look, chunk);
        page_set pages = pages_meeting(look->shelf->heap, chunk, range);
        look->present |= pages;
        look->written |= written ? pages : 0;
    }
}

void records_look(struct shelf *shelf, struct chunk_run run)
{
    struct world *world = shelf->collector->world;
    struct look look = {shelf, .chunk = run.first};
    shelf->sees_pages = world->methods->each_present(
        world, chunk_range(shelf->heap, run.first, run.end - run.first), add_present, &look);
    if (shelf->sees_pages) {
        close_chunks_before(&look, run.end);
        return;
    }
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        const struct span *span = &shelf->heap->spans[chunk];
        struct shelf_record *record = &shelf->records.items[chunk];
        record->present = record->written = chunk_is_shelved(span)          ? record->kept
                                            : span_kind(span) >= SPAN_SLOTS ? ALL_PAGES
                                                                            : 0;
    }
}

struct shelf_file *records_file(const struct shelf *shelf, uint64_t inode)
{
    size_t low = 0, high = shelf->files.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (shelf->files.items[middle].inode == inode)
            return &shelf->files.items[middle];
        if (shelf->files.items[middle].inode < inode)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

size_t records_disk_bytes(const struct shelf *shelf)
{
    size_t bytes = 0;
    for (size_t i = 0; i < shelf->files.count; i++)
        bytes += shelf->files.items[i].bytes;
    return bytes;
}

/* A chunk may lie in several mappings, and is plain only if they all are and leave no hole. */
struct survey {
    struct shelf *shelf;
    struct range plain; /* the row of such mappings that the latest one ends */
};

static void add_extent(void *argument, const struct extent *extent)
{
    struct survey *survey = argument;
    struct shelf *shelf = survey->shelf;
    struct chunk_run run = chunks_meeting(shelf->heap, extent->range, shelf->records.count);
    struct shelf_file *file = extent->inode ? records_file(shelf, extent->inode) : NULL;
    bool plain = extent->plain && (file || !extent->inode);
    if (file)
        file->mapped_bytes += range_bytes(extent->range);
    if (!plain || survey->plain.end != extent->range.start)
        survey->plain.start = plain ? extent->range.start : extent->range.end;
    survey->plain.end = extent->range.end;
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        struct range whole = chunk_range(shelf->heap, chunk, 1);
        if (extent->inode || extent->range.start <= whole.start)
            record->inode = extent->inode;
        record->plain = survey->plain.start <= whole.start && whole.end <= survey->plain.end;
    }
}

bool records_survey(struct shelf *shelf)
{
    struct world *world = shelf->collector->world;
    for (size_t i = 0; i < shelf->files.count; i++)
        shelf->files.items[i].mapped_bytes = 0;
    struct mapping_count count;
    reason why =
        world->methods->each_extent(world, add_extent, &(struct survey){.shelf = shelf}, &count);
    if (why) {
        shelf_complain(shelf, why);
        return false;
    }
    shelf->mapping_room = (ptrdiff_t)shelving_mapping_room(count.most, count.now);
    size_t kept = 0;
    for (size_t i = 0; i < shelf->files.count; i++)
        if (shelf->files.items[i].mapped_bytes)
            shelf->files.items[kept++] = shelf->files.items[i];
    shelf->files.count = kept;
    return true;
}

void shelf_complain(struct shelf *shelf, reason why)
{
    shelf->collector->statistics.shelf_trouble = why;
    for (size_t i = 0; i < MOST_COMPLAINTS && shelf->complaints[i] != why; i++) {
        if (!shelf->complaints[i]) {
            shelf->complaints[i] = why;
            print_line("shelf %s: pages stay in RAM: %s", shelf->directory, why);
            return;
        }
    }
}

void shelf_lock(const struct shelf *shelf, struct lock *lock)
{
    if (!shelf->collector->stopped)
        lock_acquire(lock);
}

void shelf_unlock(const struct shelf *shelf, struct lock *lock)
{
    if (!shelf->collector->stopped)
        lock_release(lock);
}
