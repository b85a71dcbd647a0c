/* What the records say, as ranges: for the marker, the reports and the audit. */
#include "collector/shelf/records.h"

/* Joins the runs of pages that meet. */
struct joiner {
    struct range range;
    range_fn *visit;
    void *argument;
};

static void join(void *argument, struct range range)
{
    struct joiner *joiner = argument;
    if (range.start != joiner->range.end) {
        if (range_bytes(joiner->range))
            joiner->visit(joiner->argument, joiner->range);
        joiner->range.start = range.start;
    }
    joiner->range.end = range.end;
}

static void each_run(const struct shelf *shelf, page_set (*pages_of)(const struct shelf *, size_t),
                     range_fn *visit, void *argument)
{
    struct joiner joiner = {{0}, visit, argument};
    for (size_t chunk = 0; shelf->files.count && chunk < shelf->records.count; chunk++)
        pages_each_run(shelf->heap, chunk, pages_of(shelf, chunk), join, &joiner);
    join(&joiner, (struct range){UINTPTR_MAX, UINTPTR_MAX});
}

static page_set root_pages(const struct shelf *shelf, size_t chunk)
{
    const struct span *spans = shelf->heap->spans;
    return span_kind(&spans[chunk]) >= SPAN_SLOTS &&
                   spans[spans[chunk].first].access == SPAN_SHELVED
               ? shelf->records.items[chunk].present & ~shelf->records.items[chunk].kept
               : 0;
}

static void add_root(void *marker, struct range range)
{
    marker_add_root(marker, &(struct root){range, .name = ""});
}

static void unmark_shelved(const struct shelf *shelf, const struct marks *marks, size_t chunk)
{
    const struct mark_entry *entry = &marks->entries[chunk];
    struct range block = {chunk_range(shelf->heap, chunk, 1).start, 0};
    for (size_t i = 0; i < entry_slot_count(entry); i++, block.start = block.end) {
        block.end = block.start + entry_slot_bytes(entry);
        struct chunk_run run = chunks_meeting(shelf->heap, block, shelf->records.count);
        for (size_t at = run.first; at < run.end; at++)
            if (pages_meeting(shelf->heap, at, block) & ~shelf->records.items[at].kept)
                state_store(&entry_marks(marks, entry)[i], MARK_NONE);
    }
}

void shelf_after_whitening(const struct shelf *shelf)
{
    const struct marks *marks = &shelf->collector->marks;
    each_run(shelf, root_pages, add_root, &shelf->collector->marker);
    for (size_t chunk = 1; chunk < min_size(marks_chunk_count(marks), shelf->records.count);
         chunk++)
        if (shelf->heap->spans[chunk].access == SPAN_SHELVED &&
            marks->entries[chunk].first_chunk == chunk)
            unmark_shelved(shelf, marks, chunk);
}

static page_set absent_pages(const struct shelf *shelf, size_t chunk)
{
    return chunk_is_shelved(&shelf->heap->spans[chunk]) ? ~shelf->records.items[chunk].present : 0;
}

void shelf_each_absent(const struct shelf *shelf, range_fn *visit, void *argument)
{
    each_run(shelf, absent_pages, visit, argument);
}

struct touch {
    bool written;
    present_fn *visit;
    void *argument;
};

static void visit_touch(void *argument, struct range run)
{
    const struct touch *touch = argument;
    touch->visit(touch->argument, run, touch->written);
}

void shelf_each_touched(struct shelf *shelf, present_fn *visit, void *argument)
{
    for (size_t chunk = 0; chunk < shelf->records.count; chunk++) {
        struct shelf_record *record = &shelf->records.items[chunk];
        page_set touched = record->touched & ~record->kept, written = touched & record->written;
        pages_each_run(shelf->heap, chunk, written, visit_touch,
                       &(struct touch){true, visit, argument});
        pages_each_run(shelf->heap, chunk, touched & ~written, visit_touch,
                       &(struct touch){false, visit, argument});
        record->touched = 0;
    }
}

struct clip {
    struct range within;
    size_t bytes;
    range_fn *visit;
    void *argument;
};

static void visit_clipped(void *argument, struct range run)
{
    struct clip *clip = argument;
    run = range_overlap(run, clip->within);
    clip->bytes += range_bytes(run);
    if (range_bytes(run) && clip->visit)
        clip->visit(clip->argument, run);
}

size_t shelf_each_unwatched(const struct shelf *shelf, struct range range, range_fn *visit,
                            void *argument)
{
    struct clip clip = {range, 0, visit, argument};
    struct joiner joiner = {{0}, visit_clipped, &clip};
    struct chunk_run run = chunks_meeting(shelf->heap, range, heap_chunk_count(shelf->heap));
    for (size_t chunk = run.first; chunk < run.end; chunk++) {
        bool watched = chunk < shelf->records.count && chunk_is_shelved(&shelf->heap->spans[chunk]);
        pages_each_run(shelf->heap, chunk, watched ? shelf->records.items[chunk].kept : ALL_PAGES,
                       join, &joiner);
    }
    join(&joiner, (struct range){UINTPTR_MAX, UINTPTR_MAX});
    return range_bytes(range) - clip.bytes;
}
