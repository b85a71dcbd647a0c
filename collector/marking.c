#include "collector/marking.h"

#include "collector/finalizers.h"
#include "collector/heap/cache.h"
#include "collector/mark/verifier.h"
#include "collector/pointers.h"
#include "collector/shelf/shelf.h"
#include "collector/traced.h"
#include "collector/weak_links.h"

#define NO_MEMORY "no memory is left for the marks"

static bool has_failed(const struct collector *collector)
{
    return world_failure(collector->world);
}

void marking_begin(struct collector *collector, enum marks_sharing sharing)
{
    TG_ASSERT(!collector->marks.summary);
    collector->marker.spans = collector->heap->spans;
    collector->marker.trace = traced_scan;
    collector->marker.trace_argument = collector;
    if (!has_failed(collector) &&
        !(marks_create(&collector->marks, collector->heap, sharing == MARKS_SHARED) &&
          marker_begin(&collector->marker, &collector->marks, collector->world)))
        world_fail(collector->world, NO_MEMORY);
}

void marking_end(struct collector *collector)
{
    marker_end(&collector->marker);
    marks_detach(&collector->marks, collector->heap);
    marks_destroy(&collector->marks);
    array_release(&collector->uncloned);
}

bool marking_hold(struct collector *collector, enum barrier barrier)
{
    struct world *world = collector->world;
    if (!heap_hold_layout(collector->heap, os_now_ns() + SECOND_NS))
        return false;
    if ((barrier ? world->methods->track : world->methods->reads_beside)(world))
        return true;
    mode_change(&collector->heap->modes.layout, LAYOUT_FREE);
    return false;
}

void marking_release(struct collector *collector)
{
    collector->braking = false;
    mode_change(&collector->heap->modes.layout, LAYOUT_FREE);
    collector->world->methods->untrack(collector->world);
}

void marking_whiten(struct collector *collector)
{
    collector->marks.skips_shelf =
        collector->shelf && collector->shelf->in_cycle && !collector->audit;
    atomic_store(&collector->newly_kept, false);
    if (!has_failed(collector) && marks_whiten(&collector->marks, collector->heap))
        atomic_store(&collector->newly_kept, true);
    if (!has_failed(collector) && collector->marks.skips_shelf)
        shelf_after_whitening(collector->shelf);
}

static void add_block(void *marker, const struct slot *slot)
{
    marker_add_pointer(marker, slot->start);
}

void marking_survey(struct collector *collector)
{
    if (has_failed(collector))
        return;
    TG_ASSERT(collector->stopped || collector->marks.shared);
    marks_flag_fragile(&collector->marks, collector->world);
    if (atomic_exchange(&collector->newly_kept, false))
        marks_each_white(&collector->marks, collector->heap, SLOT_KEPT, add_block,
                         &collector->marker);
}

void marking_add_root(void *argument, const struct root *root)
{
    struct collector *collector = argument;
    if (root->kind == ROOT_HEAP)
        marker_add_written(&collector->marker, collector->heap, root->range);
    else
        marker_add_root(&collector->marker, root);
}

static void each_root(struct collector *collector, enum root_scope scope, root_fn *visit,
                      void *argument)
{
    uintptr_t saved = (uintptr_t)collector->uncloned.items;
    struct range range = {saved, saved + collector->uncloned.count * sizeof saved};
    visit(argument, &(struct root){range, .is_copy = true});
    collector_each_root(collector, scope, visit, argument);
}

void marking_add_roots(struct collector *collector, enum root_scope scope)
{
    marking_survey(collector);
    if (!has_failed(collector))
        each_root(collector, scope, marking_add_root, collector);
    if (!has_failed(collector))
        traced_add_roots(collector);
}

static void save_pointer(void *argument, uintptr_t address, const struct slot *target)
{
    (void)address;
    struct collector *collector = argument;
    if (!array_push(&collector->uncloned, target->start))
        world_fail(collector->world, NO_MEMORY);
}

static void save_root(void *finder, const struct root *root)
{
    pointers_in_root(finder, root, save_pointer, ((struct pointer_finder *)finder)->collector);
}

void marking_save_uncloned(struct collector *collector)
{
    struct pointer_finder finder;
    if (pointers_begin(&finder, collector, POINTERS_TO_ANY))
        collector_each_root(collector, ROOTS_NOT_CLONED, save_root, &finder);
    pointers_end(&finder);
}

bool marking_drain(struct collector *collector, unsigned threads, uint64_t budget_ns)
{
    uint64_t deadline_ns = budget_ns == OS_NO_DEADLINE ? budget_ns : os_now_ns() + budget_ns;
    if (has_failed(collector) || !marker_drain(&collector->marker, threads, deadline_ns))
        return false;
    /* Only the first drain says how much is live. The others scan again. */
    if (!collector->marks.summary->scanned_bytes)
        collector->marks.summary->scanned_bytes = collector->marker.scanned_bytes;
    return true;
}

/* A white block that was freed into a cache may be a new block by the time of the sweep. */
static void unmark_cached(void *argument, struct taken slot)
{
    struct collector *collector = argument;
    _Atomic uint8_t *mark = marks_find(&collector->marks, (uintptr_t)slot.block);
    /* A stack that is being flushed may still list a slot that is someone else's block by now. */
    struct slot now;
    if (state_load(mark) == MARK_WHITE &&
        heap_resolve(collector->heap, (uintptr_t)slot.block, &now) && !slot_is_block(&now))
        state_store(mark, MARK_NONE);
}

void marking_finish(struct collector *collector, enum root_scope scope)
{
    if (has_failed(collector))
        return;
    if (collector->marks.attached)
        caches_each_slot(collector->heap, unmark_cached, collector);
    if (!collector->verify)
        return;
    heap_verify(collector->heap);
    struct verifier verifier;
    verifier_begin(&verifier, collector->heap, collector->world);
    each_root(collector, scope, verifier_add_root, &verifier);
    collector->marks.summary->missed = verifier_find_lost(&verifier, &collector->marks);
    verifier_end(&verifier);
}

void marking_notify(struct collector *collector, unsigned threads)
{
    if (collector->audit || collector->shelf)
        return;
    weak_links_clear_short(collector);
    finalizers_mark(collector, threads);
    weak_links_clear_rest(collector);
}
