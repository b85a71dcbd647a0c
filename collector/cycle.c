/* A cycle turns every block white, marks those that the roots reach, and sweeps the rest.
 *
 * A marker that runs beside the program loses a block only if a black block gains a pointer to it
 * and every path to it from grey ones is cut. Each method rules out one of those, or both.
 *
 * Which blocks are garbage is settled as of one stop, the one "to decide". In it, weak links and
 * finalizers are notified of the blocks that stay white.
 *
 * The first thing that goes wrong is the world's failure. Every later step then does nothing, so
 * nothing is reclaimed. The roots themselves are listed in scan/roots.c. Where no garbage is
 * expected, collector/scout.c first asks whether a cycle is needed at all. */
#include "collector/cycle.h"

#include "collector/audit.h"
#include "collector/finalizers.h"
#include "collector/heap/arena.h"
#include "collector/marking.h"
#include "collector/rescan.h"
#include "collector/shelf/shelf.h"

/* A last stop that finds more work than fits is given up, and tried again with more time. */
static const uint64_t last_stop_budgets_ns[] = {4 * MS_NS, 8 * MS_NS, OS_NO_DEADLINE};

/* In a cycle's first stop. No block that is allocated later can be white. Shelved blocks count, so
 * that the sum stays the same when a page goes to the shelf or comes back. */
static size_t weigh_blocks(const struct collector *collector)
{
    return heap_used_bytes(collector->heap) + heap_shelved_bytes(collector->heap);
}

/* While the program runs. */
static struct cycle_result sweep_white(struct collector *collector, enum marking marking,
                                       size_t judged_bytes)
{
    const struct marks_summary *summary = collector->marks.summary;
    struct cycle_result result = {world_failure(collector->world), marking, judged_bytes,
                                  .longest_stop_ns = collector->longest_stop_ns};
    if (result.failure)
        return result;
    if (summary->missed)
        check_fail("verify: %s marking missed the reachable block %p",
                   options_marking_name(marking), (void *)summary->missed);
    result.scanned_bytes = summary->scanned_bytes;
    if (collector->audit)
        return result;
    finalizers_queue(collector);
    if (collector->before_sweep)
        collector->before_sweep(collector);
    if (collector->shelf) {
        result.shelvable_bytes = shelf_judge(collector->shelf);
        return result;
    }
    /* After a stop the program is waiting, and zeroes a slot more cheaply just before its use. */
    bool zeroes = marking != MARKING_STOP && heap_scrubs_much(collector->heap);
    result.swept = sweep(collector->heap, &collector->marks,
                         collector->verify ? FILL_POISON
                         : zeroes          ? FILL_ZEROS
                                           : FILL_NOTHING,
                         &collector->abandoned);
    return result;
}

/* The program stands still for all of the marking. */
static struct cycle_result collect_in_a_stop(struct collector *collector, struct cycle_plan plan)
{
    collector_stop_to_decide(collector);
    size_t judged_bytes = weigh_blocks(collector);
    marking_begin(collector, MARKS_PRIVATE);
    marking_whiten(collector);
    marking_add_roots(collector, ROOTS_ALL);
    marking_drain(collector, plan.stop_threads, OS_NO_DEADLINE);
    marking_finish(collector, ROOTS_ALL);
    marking_notify(collector, plan.stop_threads);
    if (collector->audit)
        audit_condemn(collector->audit, collector);
    collector_resume(collector);
    return sweep_white(collector, MARKING_STOP, judged_bytes);
}

/* Whatever the program writes is scanned again. Tracking starts before whitening, so a block that
 * is not white has been scanned since, or allocated since, and each pointer in it that the marker
 * has not seen lies on a written page. The last stop scans those pages and every root that is not
 * tracked, which restores [no-black-to-white] with nothing grey. */
static struct cycle_result collect_incrementally(struct collector *collector,
                                                 struct cycle_plan plan)
{
    if (!marking_hold(collector, BARRIER_ON_WRITES))
        return (struct cycle_result){0};
    marking_begin(collector, MARKS_PRIVATE);
    marking_whiten(collector);

    /* Only in a stop are the live stacks known. */
    collector_stop(collector);
    size_t judged_bytes = weigh_blocks(collector);
    marking_add_roots(collector, ROOTS_ALL);
    collector_resume(collector);

    bool finished = false;
    for (size_t try = 0; !finished && try < COUNT_OF(last_stop_budgets_ns); try++) {
        rescan_beside_program(collector, plan.concurrent_threads);
        collector_stop_to_decide(collector);
        marking_add_roots(collector, ROOTS_WRITTEN);
        if ((finished = marking_drain(collector, plan.stop_threads, last_stop_budgets_ns[try]))) {
            marking_finish(collector, ROOTS_ALL);
            marking_notify(collector, plan.stop_threads);
        }
        collector_resume(collector);
    }
    TG_CHECK(finished || world_failure(collector->world));
    marking_release(collector);
    return sweep_white(collector, MARKING_INCREMENTAL, judged_bytes);
}

struct clone_work {
    struct collector *collector;
    unsigned threads;
};

static void mark_in_the_clone(void *argument)
{
    const struct clone_work *work = argument;
    marking_whiten(work->collector);
    marking_add_roots(work->collector, ROOTS_CLONED);
    marking_drain(work->collector, work->threads, OS_NO_DEADLINE);
    marking_finish(work->collector, ROOTS_CLONED);
    marking_notify(work->collector, work->threads);
}

/* A copy-on-write clone marks the heap as it was in one short stop, so no path is ever cut. What it
 * leaves white was unreachable then: the program cannot have freed, reused or found it since. */
static struct cycle_result collect_in_a_clone(struct collector *collector, struct cycle_plan plan)
{
    struct world *world = collector->world;
    struct clone_work work = {collector, plan.concurrent_threads};
    collector_stop_to_decide(collector);
    size_t judged_bytes = weigh_blocks(collector);
    marking_begin(collector, MARKS_SHARED);
    marking_save_uncloned(collector);
    /* [links-clear-in-the-stop] */
    bool cloned = !world_failure(world) && !collector->links.count &&
                  world->methods->clone(world, mark_in_the_clone, &work);
    collector_resume(collector);
    /* A clone that found memory missing has told the world, which will allow for it next time. */
    if (!(cloned && world->methods->await_clone(world)) && !world_failure(world))
        return (struct cycle_result){0};
    return sweep_white(collector, MARKING_CLONE, judged_bytes);
}

/* A method that the system does not offer returns all zero, and gives way to the next. */
struct cycle_result cycle_run(struct collector *collector, struct cycle_plan plan)
{
    static struct cycle_result (*const methods[])(struct collector *, struct cycle_plan) = {
        [MARKING_INCREMENTAL] = collect_incrementally,
        [MARKING_CLONE] = collect_in_a_clone,
        [MARKING_STOP] = collect_in_a_stop,
    };
    TG_ASSERT(!collector->audit || plan.marking == MARKING_STOP);
    struct cycle_result result = {0};
    collector->longest_stop_ns = 0;
    if (collector->shelf)
        shelf_begin(collector->shelf, plan.shelving);
    for (; !result.marking && !plan.shelving.skips_marking; plan.marking = method_after(plan)) {
        result = methods[plan.marking](collector, plan);
        marking_end(collector);
    }
    if (collector->shelf)
        shelf_end(collector->shelf);
    arenas_trim(collector->heap);
    return result;
}
