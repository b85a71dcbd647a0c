#include "inspect/leak_search.h"

#include "base/os.h"
#include "collector/marking.h"
#include "inspect/describe.h"
#include "inspect/dump.h"
#include "inspect/live_roots.h"
#include "inspect/notes.h"
#include "inspect/root_labels.h"
#include "inspect/spaces.h"

struct search {
    struct graph_writer writer;
    bool whole_graph;
    struct leak_total lost, reachable;
};

static void add_if_inherited(void *marker, const struct slot *slot)
{
    if (note_is_inherited(notes_of_slot(slot)))
        marker_add_pointer(marker, slot->start);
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

static void count_block(void *argument, const struct slot *slot)
{
    struct search *search = argument;
    bool lost = marks_is_white(&search->writer.subject->collector->marks, slot->start);
    struct leak_total *total = lost ? &search->lost : &search->reachable;
    total->blocks++;
    total->bytes += slot->bytes - notes_of_slot(slot).slack_bytes;
    if (search->writer.encoder && (lost || search->whole_graph))
        dump_block(&search->writer, slot);
}

/* The only roots that lead to lost blocks are those in the dead frames, so they are left out. */
static void write_findings(struct search *search)
{
    struct graph_writer *writer = &search->writer;
    writer->finder.targets = search->whole_graph ? POINTERS_TO_ANY : POINTERS_TO_WHITE;
    heap_each_block(writer->subject->collector->heap, count_block, search);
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
    marking_survey(collector);
    if (pointers_begin(&search.writer.finder, collector, POINTERS_TO_WHITE)) {
        live_roots_mark(subject, &search.writer.finder);
        if (passed)
            add_arguments(&collector->marker, passed);
    }
    if (marking_drain(collector, 1, OS_NO_DEADLINE) && subject->checked && inspect_forks)
        marks_each_white(&collector->marks, collector->heap, 0, add_if_inherited,
                         &collector->marker);
    if (marking_drain(collector, 1, OS_NO_DEADLINE))
        write_findings(&search);
    collector_resume(collector);
    pointers_end(&search.writer.finder);
    marking_end(collector);
    return search.lost;
}
