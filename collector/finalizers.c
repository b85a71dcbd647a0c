/* The table is scanned as a root, for the data. So an entry's address is the block's, inverted. */
#include "collector/finalizers.h"

#include "collector/marking.h"
#include "collector/pointers.h"

enum { RUN_AND_ORDER, DATA, ORDER_BITS = 2 };

static struct finalizer finalizer_of(const struct address_entry *entry)
{
    if (!entry)
        return (struct finalizer){0};
    uint64_t both = entry->values[RUN_AND_ORDER];
    return (struct finalizer){(finalizer_fn *)(both >> ORDER_BITS), (void *)entry->values[DATA],
                              both % (1 << ORDER_BITS)};
}

bool finalizer_swap(struct collector *collector, const struct slot *block,
                    struct finalizer *finalizer)
{
    struct address_entry entry = {
        ~block->start,
        {(uintptr_t)finalizer->run << ORDER_BITS | finalizer->order, (uintptr_t)finalizer->data}};
    bool done = true;
    lock_acquire(&collector->roots_lock);
    struct finalizer old = finalizer_of(address_map_get(&collector->finalizers, entry.address));
    if (!finalizer->run)
        address_map_remove(&collector->finalizers, entry.address);
    else if ((done = address_map_put(&collector->finalizers, entry)))
        slot_flag(block, SLOT_WATCHED);
    if (done)
        *finalizer = old;
    lock_release(&collector->roots_lock);
    hold_in_register((void *)block->start);
    return done;
}

void finalizers_forget(struct collector *collector, const struct slot *block)
{
    lock_acquire(&collector->roots_lock);
    address_map_remove(&collector->finalizers, ~block->start);
    /* An unordered finalizer may free a block whose own is due. */
    const struct address_entry *place = address_map_get(&collector->due_places, block->start);
    if (place)
        collector->due.items[place->values[0]].address = 0;
    address_map_remove(&collector->due_places, block->start);
    lock_release(&collector->roots_lock);
}

static bool take_due(struct collector *collector, struct address_entry *entry)
{
    lock_acquire(&collector->roots_lock);
    bool any = collector->due.count;
    if (any) {
        *entry = collector->due.items[--collector->due.count];
        address_map_remove(&collector->due_places, entry->address);
    }
    collector->has_due = collector->due.count;
    lock_release(&collector->roots_lock);
    return any;
}

size_t finalizers_run(struct collector *collector)
{
    size_t count = 0;
    for (struct address_entry entry; collector->has_due && take_due(collector, &entry);) {
        if (!entry.address)
            continue;
        struct finalizer finalizer = finalizer_of(&entry);
        finalizer.run((void *)entry.address, finalizer.data);
        count++;
    }
    return count;
}

static void visit_entries(const struct address_entry *entries, size_t count, root_fn *visit,
                          void *argument)
{
    struct range range = {(uintptr_t)entries, (uintptr_t)entries + count * sizeof *entries};
    if (count)
        visit(argument, &(struct root){range, ROOT_ADDED, .is_copy = true, .name = "finalizers"});
}

void finalizers_each_root(struct collector *collector, root_fn *visit, void *argument)
{
    visit_entries(collector->finalizers.entries, collector->finalizers.capacity, visit, argument);
    visit_entries(collector->due.items, collector->due.count, visit, argument);
}

struct candidate {
    uintptr_t block;
    enum finalizer_order order;
    bool is_due;
};

typedef ARRAY_OF(struct candidate) candidate_list;

static void find_candidates(struct collector *collector, candidate_list *candidates)
{
    for (size_t i = 0; i < collector->finalizers.capacity; i++) {
        const struct address_entry *entry = &collector->finalizers.entries[i];
        if (entry->address && marks_is_white(&collector->marks, ~entry->address) &&
            !array_push(candidates,
                        (struct candidate){~entry->address, .order = finalizer_of(entry).order}))
            world_fail(collector->world, "no memory is left for the finalizers");
    }
}

static void add_target(void *marker, uintptr_t address, const struct slot *target)
{
    (void)address;
    marker_add_pointer(marker, target->start);
}

/* Greys what the block points to, and not the block. */
static void add_contents(struct pointer_finder *finder, struct candidate candidate)
{
    struct collector *collector = finder->collector;
    _Atomic uint8_t *mark = marks_find(&collector->marks, candidate.block);
    struct slot slot;
    if (state_load(mark) != MARK_WHITE || !heap_resolve(collector->heap, candidate.block, &slot))
        return;
    if (candidate.order == FINALIZE_IGNORING_SELF)
        state_store(mark, MARK_MARKED);
    if (slot.span->type >= FIRST_TRACED_TYPE)
        collector->marker.trace(collector, slot_range(&slot), marker_of_driver(&collector->marker));
    else
        pointers_in_block(finder, slot_range(&slot), add_target, &collector->marker);
    if (candidate.order == FINALIZE_IGNORING_SELF)
        state_store(mark, MARK_WHITE);
}

/* Those of one rank that are still white are due. Only then are they marked, so that none of them
 * hides another. */
static void revive(struct collector *collector, candidate_list *candidates, bool last,
                   unsigned threads)
{
    struct candidate *first = candidates->items, *end = first + candidates->count;
    for (struct candidate *each = first; each < end; each++)
        if ((each->order == FINALIZE_LAST) == last)
            each->is_due = marks_is_white(&collector->marks, each->block);
    for (struct candidate *each = first; each < end; each++)
        if (each->is_due)
            marker_add_pointer(&collector->marker, each->block);
    marking_drain(collector, threads, OS_NO_DEADLINE);
}

void finalizers_mark(struct collector *collector, unsigned threads)
{
    candidate_list candidates = {0};
    struct pointer_finder finder = {0};
    if (!world_failure(collector->world))
        find_candidates(collector, &candidates);
    /* A few blocks are not worth starting threads for. */
    threads = (unsigned)min_size(threads, 1 + candidates.count / 4096);
    if (candidates.count && pointers_begin(&finder, collector, POINTERS_TO_WHITE)) {
        for (size_t i = 0; i < candidates.count; i++)
            if (candidates.items[i].order != FINALIZE_UNORDERED)
                add_contents(&finder, candidates.items[i]);
        marking_drain(collector, threads, OS_NO_DEADLINE);
        revive(collector, &candidates, false, threads);
        revive(collector, &candidates, true, threads);
        for (size_t i = 0; i < candidates.count; i++)
            if (candidates.items[i].is_due)
                state_store(marks_find(&collector->marks, candidates.items[i].block), MARK_DUE);
        collector->marks.summary->has_due = true;
    }
    pointers_end(&finder);
    array_release(&candidates);
}

/* One that finds no room stays in the table, for the next cycle. */
static bool queue_if_due(void *argument, const struct address_entry *entry)
{
    struct collector *collector = argument;
    return state_load(marks_find(&collector->marks, ~entry->address)) == MARK_DUE &&
           array_reserve(&collector->due, 1) &&
           address_map_put(&collector->due_places,
                           (struct address_entry){~entry->address, {collector->due.count}}) &&
           array_push(&collector->due, (struct address_entry){
                                           ~entry->address, {entry->values[0], entry->values[1]}});
}

void finalizers_queue(struct collector *collector)
{
    if (!collector->marks.summary->has_due)
        return;
    lock_acquire(&collector->roots_lock);
    address_map_remove_if(&collector->finalizers, queue_if_due, collector);
    collector->has_due = collector->due.count;
    lock_release(&collector->roots_lock);
}
