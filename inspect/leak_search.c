#include "inspect/leak_search.h"

#include "collector/tracing.h"
#include "inspect/describe.h"
#include "inspect/dump.h"
#include "inspect/live_roots.h"
#include "inspect/notes.h"
#include "inspect/root_labels.h"
#include "inspect/spaces.h"
#include "runtime/instance.h"

struct search {
    struct snapshot_encoder *encoder;
    bool whole_graph;
    struct pointer_finder finder;
    struct leak_total lost, reachable;
};

static void add_if_inherited(void *marker, const struct slot *slot)
{
    if ((uint8_t)notes_of_slot(slot).forks != notes_forks)
        marker_add_pointer(marker, slot->start);
}

static void mark(struct search *search)
{
    struct collector *collector = &instance.collector;
    struct marker *marker = &collector->marker;
    if (marks_whiten(&collector->marks, collector->heap, false))
        tracing_add_kept_blocks(collector);
    marks_note_fragile(&collector->marks, collector->world);
    live_roots_mark(&search->finder);
    marker_drain(marker, 1, OS_NO_DEADLINE);
    if (instance.checked && notes_forks) {
        marks_each_white(&collector->marks, collector->heap, 0, add_if_inherited, marker);
        marker_drain(marker, 1, OS_NO_DEADLINE);
    }
}

static void count_block(void *argument, const struct slot *slot)
{
    struct search *search = argument;
    bool lost = marks_is_white(&instance.collector.marks, slot->start);
    struct leak_total *total = lost ? &search->lost : &search->reachable;
    total->blocks++;
    total->bytes += slot->bytes - notes_of_slot(slot).slack_bytes;
    if (search->encoder && (lost || search->whole_graph))
        dump_block(search->encoder, &search->finder, slot);
}

/* The only roots that lead to lost blocks are those in the dead frames, so they are left out. */
static void write_findings(struct search *search)
{
    search->finder.targets = search->whole_graph ? POINTERS_TO_ANY : POINTERS_TO_WHITE;
    heap_each_block(&instance.heap, count_block, search);
    if (search->encoder && search->whole_graph) {
        search->finder.targets = POINTERS_TO_MARKED;
        root_labels_write(search->encoder, &search->finder, ROOTS_ALL);
        spaces_describe_heaps(search->encoder);
    } else if (search->encoder) {
        describe_counter(search->encoder, "reachable_blocks", search->reachable.blocks);
        describe_counter(search->encoder, "reachable_bytes", search->reachable.bytes);
    }
}

struct leak_total leak_search(struct snapshot_encoder *encoder, bool whole_graph)
{
    struct collector *collector = &instance.collector;
    struct search search = {.encoder = encoder, .whole_graph = whole_graph};
    if (!collector_freeze(collector))
        return search.lost;
    if (marks_create(&collector->marks, collector->heap, false) &&
        marker_begin(&collector->marker, &collector->marks, collector->world) &&
        pointers_begin(&search.finder, collector, POINTERS_TO_WHITE))
        mark(&search);
    else
        world_fail(collector->world, TRACING_NO_MEMORY);
    if (!world_failure(collector->world))
        write_findings(&search);
    collector_thaw(collector);

    pointers_end(&search.finder);
    marker_end(&collector->marker);
    marks_destroy(&collector->marks);
    return search.lost;
}
