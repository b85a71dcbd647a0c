#include "collector/rescan.h"

#include "collector/marking.h"

enum {
    FEW_WRITTEN_BYTES = 256 * KIB,
    /* If it stops shrinking above this, the threads that allocate are slowed until it does. */
    MANY_WRITTEN_BYTES = MIB,
    MOST_ROUNDS = 12,
};

struct round {
    struct collector *collector;
    size_t written_bytes;
};

static void add_written(void *argument, const struct root *root)
{
    struct round *round = argument;
    round->written_bytes += range_bytes(root->range);
    marking_add_root(round->collector, root);
}

static void open_to_assists(struct collector *collector, bool open)
{
    lock_acquire(&collector->assist_lock);
    collector->assistable = open;
    lock_release(&collector->assist_lock);
}

void rescan_beside_program(struct collector *collector, unsigned threads)
{
    struct world *world = collector->world;
    if (world_failure(world))
        return;
    size_t previous_bytes = SIZE_MAX;
    open_to_assists(collector, true);
    for (int i = 0; i < MOST_ROUNDS && !world_failure(world); i++) {
        struct round round = {collector, 0};
        world->methods->each_written(world, add_written, &round);
        bool is_first = !collector->marks.summary->scanned_bytes;
        bool stuck = round.written_bytes > previous_bytes;
        bool may_brake = stuck && round.written_bytes > MANY_WRITTEN_BYTES && !collector->braking;
        if (may_brake)
            collector->braking = true;
        marking_drain(collector, threads, OS_NO_DEADLINE);
        if (is_first)
            continue;
        if (round.written_bytes <= FEW_WRITTEN_BYTES || (stuck && !may_brake))
            break;
        previous_bytes = round.written_bytes / 4 * 3;
    }
    open_to_assists(collector, false);
}

void rescan_first_round(struct collector *collector, unsigned threads)
{
    open_to_assists(collector, !world_failure(collector->world));
    marking_drain(collector, threads, OS_NO_DEADLINE);
    open_to_assists(collector, false);
}

bool rescan_assist(struct collector *collector, size_t budget_bytes)
{
    if (!lock_try(&collector->assist_lock))
        return false;
    bool helped = collector->assistable && marker_assist(&collector->marker, budget_bytes);
    lock_release(&collector->assist_lock);
    return helped;
}
