#include "inspect/leak_search.h"

#include "base/os.h"
#include "collector/marking.h"
#include "inspect/cpython.h"
#include "inspect/describe.h"
#include "inspect/dump.h"
#include "inspect/live_roots.h"
#include "inspect/notes.h"
#include "inspect/root_labels.h"
#include "inspect/spaces.h"
#include "scan/memory/pages.h"

struct search {
    struct graph_writer writer;
    bool whole_graph;
    struct leak_total lost, reachable;
    uintptr_t greyed_to; /* by grey_inherited() */
};

typedef void block_fn(struct search *, const struct slot *, struct note, _Atomic uint8_t *mark);

/* A child may have millions of blocks and little time of its own, so this is inlined. */
static ALWAYS_INLINE void each_block(struct search *search, block_fn *visit)
{
    struct collector *collector = search->writer.subject->collector;
    for (size_t chunk = 0; chunk < heap_chunk_count(collector->heap); chunk++) {
        struct span *span = &collector->heap->spans[chunk];
        if (span_kind(span) < SPAN_SLOTS || span->first != chunk)
            continue;
        const struct slot first = span_slot(collector->heap, span, 0);
        const struct note *notes = notes_of_span(span);
        _Atomic uint8_t *marks = marks_find(&collector->marks, first.start);
        for (size_t i = 0, count = span_slot_count(span); i < count; i++) {
            struct slot slot = {first.start + i * first.bytes, first.bytes, first.state + i, span};
            if (slot_is_block(&slot))
                visit(search, &slot, notes ? notes[i] : (struct note){0}, marks + i);
        }
    }
}

static ALWAYS_INLINE void blacken_inherited(struct search *search, const struct slot *slot,
                                            struct note note, _Atomic uint8_t *mark)
{
    (void)search, (void)slot;
    if (note_is_inherited(note) && state_load(mark) == MARK_WHITE)
        state_store(mark, MARK_MARKED);
}

/* The ranges come in address order. */
static void grey_inherited(void *argument, struct range range)
{
    struct search *search = argument;
    struct collector *collector = search->writer.subject->collector;
    uintptr_t at = max_size(range.start, search->greyed_to);
    for (struct slot slot; at < range.end; search->greyed_to = at) {
        if (!heap_resolve(collector->heap, at, &slot)) {
            at = align_up(at + 1, CHUNK_BYTES);
            continue;
        }
        _Atomic uint8_t *mark = marks_find(&collector->marks, at);
        if (state_load(mark) == MARK_MARKED && note_is_inherited(notes_of_slot(&slot))) {
            state_store(mark, MARK_WHITE);
            marker_add_pointer(&collector->marker, slot.start);
        }
        at = slot.start + slot.bytes;
    }
}

static void count_white(void *count, const struct slot *slot)
{
    (void)slot;
    ++*(size_t *)count;
}

/* Every inherited block is a root, and starts black. Pointers to the child's own blocks lie on
 * pages that it wrote, so the rest need scanning only if those leave something white. */
static void mark_from_inherited(struct search *search)
{
    const struct subject *subject = search->writer.subject;
    struct collector *collector = subject->collector;
    size_t white_count = 0;
    pages_each_unshared(&subject->process->memory, collector->marks.heap, grey_inherited, search);
    if (marking_drain(collector, 1, OS_NO_DEADLINE))
        marks_each_white(&collector->marks, collector->heap, 0, count_white, &white_count);
    search->greyed_to = 0;
    if (white_count)
        grey_inherited(search, collector->marks.heap);
}

static void add_arguments(struct marker *marker, const struct exec_arguments *passed)
{
    marker_add_pointer(marker, (uintptr_t)passed->path);
    for (size_t i = 0; i < COUNT_OF(passed->lists); i++) {
        char *const *item = passed->lists[i];
        marker_add_pointer(marker, (uintptr_t)item);
        for (bool readable = os_is_readable((uintptr_t)item); readable && *item; item++)
            marker_add_pointer(marker, (uintptr_t)*item);
    }
}

static inline void count_block(struct search *search, const struct slot *slot, struct note note,
                               _Atomic uint8_t *mark)
{
    bool lost = state_load(mark) == MARK_WHITE;
    struct leak_total *total = lost ? &search->lost : &search->reachable;
    total->blocks++;
    total->bytes += slot->bytes - note.slack_bytes;
    if (search->writer.encoder && (lost || search->whole_graph))
        dump_block(&search->writer, slot);
}

/* The only roots that lead to lost blocks are those in the dead frames, so they are left out. */
static void write_findings(struct search *search)
{
    struct graph_writer *writer = &search->writer;
    writer->finder.targets = search->whole_graph ? POINTERS_TO_ANY : POINTERS_TO_WHITE;
    each_block(search, count_block);
    if (writer->encoder && search->whole_graph) {
        writer->finder.targets = POINTERS_TO_MARKED;
        root_labels_write(writer, ROOTS_ALL);
        spaces_describe_heaps(writer->encoder);
    } else if (writer->encoder) {
        describe_counter(writer->encoder, "reachable_blocks", search->reachable.blocks);
        describe_counter(writer->encoder, "reachable_bytes", search->reachable.bytes);
    }
}

struct leak_total leak_search(const struct subject *subject, struct snapshot_encoder *encoder,
                              bool whole_graph, const struct exec_arguments *passed)
{
    struct collector *collector = subject->collector;
    struct search search = {{subject, .encoder = encoder}, .whole_graph = whole_graph};
    collector_stop(collector);
    marking_begin(collector, MARKS_PRIVATE);
    marking_whiten(collector);
    bool inherits = subject->checked && inspect_forks;
    if (inherits && !world_failure(collector->world))
        each_block(&search, blacken_inherited);
    marking_survey(collector);
    if (pointers_begin(&search.writer.finder, collector, POINTERS_TO_WHITE)) {
        live_roots_mark(subject, &search.writer.finder);
        if (passed)
            add_arguments(&collector->marker, passed);
    }
    if (marking_drain(collector, 1, OS_NO_DEADLINE) && inherits)
        mark_from_inherited(&search);
    if (marking_drain(collector, 1, OS_NO_DEADLINE) && subject->checked)
        cpython_keep_immortal_strings(collector);
    if (marking_drain(collector, 1, OS_NO_DEADLINE))
        write_findings(&search);
    collector_resume(collector);
    pointers_end(&search.writer.finder);
    marking_end(collector);
    return search.lost;
}
