#include "collector/precise/cycle.h"

#include <sys/param.h>

#include "collector/precise/sweep.h"
#include "collector/precise/verify.h"

/* What a look at an entry of a side table costs, in bytes of objects traced. */
enum { ENTRY_RENT_BYTES = 32 };

/* Traces until nothing that has been reached leads anywhere new. */
static void close_over(struct precise_heap *heap)
{
    do
        precise_team_finish(&heap->team);
    while (precise_weak_visit_awake(heap));
}

/* Returns the number of pins that it looked at. */
static size_t trace(struct precise_heap *heap)
{
    struct worker *worker = heap->team.workers;
    struct tracegc_tracer tracer = precise_worker_root_tracer(worker);
    precise_worker_forbid_copies(worker, true);
    size_t pin_count = precise_pins_visit(heap, &tracer, heap->full);
    precise_worker_forbid_copies(worker, false);
    worker->root_count = 0;
    precise_roots_visit(heap, &tracer);
    heap->sizing.root_bytes = worker->root_count * sizeof(tracegc_value);
    precise_finalizers_visit(&heap->finalizers.due, &tracer,
                             precise_cycle_first_entry(heap, &heap->finalizers.due));
    if (!heap->full)
        precise_roots_visit_old(heap);
    close_over(heap);

    /* Weak slots are cleared before finalizers bring objects back, and ephemerons after, so that a
     * finalizer finds its object in weak tables but nothing else can find the object. */
    precise_weak_clear_slots(heap);
    precise_identities_follow_externals(heap);
    precise_finalizers_rescue(heap, &tracer);
    close_over(heap);
    precise_weak_clear_slots(heap);
    precise_weak_clear_ephemerons(heap);
    precise_identities_follow(heap);
    return pin_count;
}

/* Charges the nursery for what stays young, and spares the next young collection what does not. */
static void age(struct precise_heap *heap, size_t rent_bytes)
{
    struct table *const tables[] = {&heap->finalizers.waiting, &heap->finalizers.due,
                                    &heap->identities.hashes, &heap->identities.sizes,
                                    &heap->identities.externals};
    const size_t count = sizeof tables / sizeof(void *);
    rent_bytes += heap->roots.kept.slots.count * ENTRY_RENT_BYTES;
    for (size_t index = 0; index < count; index++)
        rent_bytes += (tables[index]->count - tables[index]->settled) * ENTRY_RENT_BYTES;
    bool all_old = precise_nursery_review(heap, rent_bytes);
    for (size_t index = 0; all_old && index < count; index++)
        precise_table_settle(tables[index]);
    if (all_old)
        precise_pins_settle(&heap->pins);
    precise_roots_end_cycle(heap, all_old);
}

static void collect(struct precise_heap *heap, enum effort effort)
{
    size_t used_bytes = precise_heap_used_bytes(heap);
    size_t young_large_bytes = heap->space.young.large_bytes;
    heap->full = effort >= EFFORT_FULL;
    heap->compacting = effort == EFFORT_COMPACT;
    heap->collecting = true;
    precise_sweep_condemn(heap);
    precise_team_begin(heap);
    size_t pin_count = trace(heap);
    size_t copied_bytes = precise_team_end(heap);
    size_t rent_bytes = precise_sweep_run(heap, copied_bytes);
    heap->collecting = false;
    if (precise_heap_used_bytes(heap) > used_bytes)
        precise_os_die("the model's size function gave more bytes than were allocated");

    age(heap, rent_bytes + pin_count * ENTRY_RENT_BYTES);
    precise_sizing_plan(heap, heap->full);
    precise_sizing_trim(heap, young_large_bytes);
    heap->stats.copied_bytes += copied_bytes;
    if (heap->full) {
        heap->stats.live_bytes = precise_heap_used_bytes(heap);
        heap->stats.full_collections++;
    } else {
        heap->sizing.promoted_bytes = copied_bytes;
        heap->stats.young_collections++;
    }
    precise_heap_note_totals(heap);
}

enum effort precise_cycle_run(struct thread *thread, enum effort effort)
{
    struct precise_heap *heap = thread->heap;
    /* Another thread's collection is not part of this pause. */
    while (precise_thread_yield(thread))
        continue;
    uint64_t start_ns = precise_os_now_ns();
    precise_threads_stop(thread);
    if (heap->options.debug & TRACEGC_DEBUG_VERIFY)
        precise_verify_or_die(thread);
    if (!precise_heap_has_nursery(heap) || precise_roots_remembered_is_partial(heap))
        effort = MAX(effort, EFFORT_FULL);
    collect(heap, effort);
    precise_threads_resume(heap);

    uint64_t pause_ns = precise_os_now_ns() - start_ns;
    heap->stats.total_pause_ns += pause_ns;
    heap->stats.max_pause_ns = MAX(heap->stats.max_pause_ns, pause_ns);
    return effort;
}

static bool run_on_request(struct tracegc_heap *public, enum effort effort)
{
    struct precise_heap *heap = precise_heap_lock(public);
    precise_cycle_run(precise_thread_of(public), effort);
    precise_heap_unlock(heap);
    return true;
}

bool tracegc_heap_collect(struct tracegc_heap *public)
{
    return run_on_request(public, EFFORT_FULL);
}

bool tracegc_heap_collect_young(struct tracegc_heap *public)
{
    return run_on_request(public, EFFORT_YOUNG);
}

uintptr_t precise_cycle_survivor(const struct precise_heap *heap, uintptr_t address)
{
    const struct block *block = precise_blocks_find(&heap->blocks, address);
    if (!block || !block->condemned)
        return address;
    if (!atomic_load_explicit(&block->reached, memory_order_relaxed))
        return 0;
    if (block->kind == BLOCK_LARGE)
        return address;
    const struct tracegc_mark_bits *bits = tracegc_loop_bits(precise_block_marks(block), address);
    bool kept = bits->kept >> address / 8 % 64 & 1, moved = bits->moved >> address / 8 % 64 & 1;
    if (kept == moved)
        return 0;
    return kept ? address : *(const tracegc_slot *)address;
}

bool precise_cycle_follow(struct precise_heap *heap, void *slot)
{
    tracegc_slot *value = slot;
    uintptr_t address = precise_heap_address(heap, *value);
    if (!address)
        return true;
    uintptr_t survivor = precise_cycle_survivor(heap, address);
    if (!survivor)
        return false;
    *value += survivor - address;
    if (precise_nursery_holds(&heap->nursery, survivor))
        precise_roots_keep_remembering(heap, slot);
    return true;
}

void precise_cycle_await(struct precise_heap *heap, uintptr_t address, bool awaited)
{
    struct block *block = precise_blocks_find(&heap->blocks, address);
    /* Reaching a large object always wakes them. */
    if (block->kind == BLOCK_LARGE)
        return;
    struct tracegc_mark_bits *bits = tracegc_loop_bits(precise_sweep_marks(heap, block), address);
    uint64_t bit = (uint64_t)1 << address / 8 % 64;
    bits->kept = awaited ? bits->kept | bit : bits->kept & ~bit;
    bits->moved = awaited ? bits->moved | bit : bits->moved & ~bit;
}
