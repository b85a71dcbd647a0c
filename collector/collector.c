#include "collector/collector.h"

#include "collector/finalizers.h"
#include "collector/weak_links.h"

/* A lock is held for microseconds, unless a signal handler of the program is sitting on it. */
#define LOCK_PATIENCE_NS (500 * MS_NS)

/* The roots lock, then the extra ones, then NULL. */
static struct lock *lock_at(struct collector *collector, size_t index)
{
    if (index == 0)
        return &collector->roots_lock;
    return index <= MOST_EXTRA_LOCKS ? collector->extra_locks[index - 1] : NULL;
}

static void unlock_first(struct collector *collector, size_t count)
{
    for (size_t i = 0; i < count && lock_at(collector, i); i++)
        lock_release(lock_at(collector, i));
}

bool collector_lock(struct collector *collector, uint64_t deadline_ns)
{
    size_t held = 0;
    while (lock_at(collector, held) && lock_acquire_until(lock_at(collector, held), deadline_ns))
        held++;
    if (!lock_at(collector, held) && heap_lock_all(collector->heap, deadline_ns))
        return true;
    unlock_first(collector, held);
    return false;
}

void collector_unlock(struct collector *collector)
{
    heap_unlock_all(collector->heap);
    unlock_first(collector, SIZE_MAX);
}

static void count_stop(struct collector *collector)
{
    uint64_t stop_ns = os_now_ns() - collector->stopped_at_ns;
    collector->longest_stop_ns = max_size(collector->longest_stop_ns, stop_ns);
    if (!collector->awaited)
        statistics_add_stall(&collector->statistics, stop_ns);
}

bool collector_stop(struct collector *collector)
{
    struct world *world = collector->world;
    if (!world_failure(world) && world->methods->prepare)
        world->methods->prepare(world);
    if (world_failure(world))
        return false;
    collector->stopped_at_ns = os_now_ns();
    reason why = "a thread stayed inside the allocator";
    uint64_t deadline_ns = collector->stopped_at_ns + LOCK_PATIENCE_NS;
    if (collector_lock(collector, deadline_ns)) {
        if (collector->before_stop)
            collector->before_stop(deadline_ns);
        why = world->methods->stop(world);
        if ((collector->stopped = !why))
            return true;
        collector_unlock(collector);
    }
    count_stop(collector);
    world_fail(world, why);
    return false;
}

void collector_stop_to_decide(struct collector *collector)
{
    if (collector->stop_to_decide)
        collector->stop_to_decide(collector);
    else
        collector_stop(collector);
}

void collector_resume(struct collector *collector)
{
    if (!collector->stopped)
        return;
    collector->stopped = false;
    collector_unlock(collector);
    /* The threads that wake may take this one's CPU, which is no stall of theirs. */
    count_stop(collector);
    collector->world->methods->resume(collector->world);
}

const struct statistics *collector_statistics(struct collector *collector)
{
    collector->statistics.heap_bytes = heap_footprint_bytes(collector->heap);
    collector->statistics.used_bytes = heap_used_bytes(collector->heap);
    return &collector->statistics;
}

void collector_each_root(struct collector *collector, enum root_scope scope, root_fn *visit,
                         void *argument)
{
    if (scope == ROOTS_WRITTEN)
        collector->world->methods->each_written(collector->world, visit, argument);
    else
        collector->world->methods->each_root(collector->world, scope, visit, argument);
    for (size_t i = 0; scope != ROOTS_NOT_CLONED && i < collector->added_roots.count; i++)
        visit(argument, &(struct root){collector->added_roots.items[i], ROOT_ADDED, .name = ""});
    if (scope != ROOTS_NOT_CLONED)
        finalizers_each_root(collector, visit, argument);
}

bool collector_add_roots(struct collector *collector, struct range range)
{
    lock_acquire(&collector->roots_lock);
    bool added = array_push(&collector->added_roots, range);
    lock_release(&collector->roots_lock);
    return added;
}

bool collector_remove_roots(struct collector *collector, struct range range)
{
    __auto_type roots = &collector->added_roots;
    lock_acquire(&collector->roots_lock);
    size_t i = roots->count;
    while (i > 0 &&
           (roots->items[i - 1].start != range.start || roots->items[i - 1].end != range.end))
        i--;
    if (i > 0)
        roots->items[i - 1] = roots->items[--roots->count];
    lock_release(&collector->roots_lock);
    return i > 0;
}

void collector_forget(struct collector *collector, const struct slot *block)
{
    finalizers_forget(collector, block);
    if (collector->has_links)
        weak_links_remove_within(collector, slot_range(block));
}

bool collector_set_kept(struct collector *collector, uintptr_t address, bool kept)
{
    struct slot slot;
    if (!heap_resolve(collector->heap, address, &slot) || !slot_is_block(&slot))
        return false;
    if (kept) {
        slot_flag(&slot, SLOT_KEPT);
        atomic_store(&collector->newly_kept, true);
    } else {
        atomic_fetch_and(slot.state, (uint8_t)~SLOT_KEPT);
    }
    hold_in_register((const void *)address);
    return true;
}
