#include "collector/scout.h"

#include "collector/heap/arena.h"
#include "collector/marking.h"
#include "collector/rescan.h"

/* A busy program moves some pointers behind any marker's back, but not this many times too many. */
enum { WORTH_A_SECOND_LOOK = 16 };

struct suspects {
    ARRAY_OF(struct range) blocks;
    size_t bytes, most_bytes;
};

static bool look(struct collector *collector, unsigned threads)
{
    marking_begin(collector, MARKS_PRIVATE);
    marking_whiten(collector);
    collector_stop(collector);
    marking_add_roots(collector, ROOTS_ALL);
    collector_resume(collector);
    rescan_first_round(collector, threads);
    return !world_failure(collector->world);
}

static void suspect(void *argument, const struct slot *slot)
{
    struct suspects *suspects = argument;
    suspects->bytes += slot->bytes;
    if (suspects->bytes <= suspects->most_bytes && !array_push(&suspects->blocks, slot_range(slot)))
        suspects->most_bytes = 0;
}

/* Garbage is white at every look, and a block that was missed is seldom missed twice. */
static void acquit(struct suspects *suspects, const struct marks *marks)
{
    for (size_t i = 0; i < suspects->blocks.count; i++)
        if (!marks_is_white(marks, suspects->blocks.items[i].start))
            suspects->bytes -= range_bytes(suspects->blocks.items[i]);
}

struct cycle_result scout_run(struct collector *collector, unsigned threads, size_t tolerated_bytes)
{
    if (!marking_hold(collector, BARRIER_NONE))
        return (struct cycle_result){0};
    struct suspects suspects = {.most_bytes = WORTH_A_SECOND_LOOK * tolerated_bytes};
    struct cycle_result result = {.marking = MARKING_INCREMENTAL, .scouted = true};
    collector->longest_stop_ns = 0;
    if (look(collector, threads)) {
        result.scanned_bytes = collector->marks.summary->scanned_bytes;
        marks_each_white(&collector->marks, collector->heap, 0, suspect, &suspects);
    }
    if (suspects.bytes > tolerated_bytes && suspects.bytes <= suspects.most_bytes) {
        marking_end(collector);
        if (look(collector, threads))
            acquit(&suspects, &collector->marks);
    }
    marking_release(collector);
    marking_end(collector);
    array_release(&suspects.blocks);
    arenas_trim(collector->heap);

    result.failure = world_failure(collector->world);
    result.longest_stop_ns = collector->longest_stop_ns;
    return result.failure || suspects.bytes <= tolerated_bytes ? result : (struct cycle_result){0};
}
