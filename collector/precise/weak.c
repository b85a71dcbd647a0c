#include "collector/precise/weak.h"

#include "collector/precise/cycle.h"

struct ephemeron {
    struct table_link link; /* keyed by the address that the key had */
    tracegc_slot *key_slot;
    tracegc_slot *value_slot;
    size_t next_awake;
    bool woken;
};

void precise_weak_init(struct weak_slots *weak)
{
    weak->slots = TABLE_OF(struct table_link);
    weak->ephemerons = TABLE_OF(struct ephemeron);
}

void precise_weak_free(struct weak_slots *weak)
{
    precise_table_free(&weak->slots);
    precise_table_free(&weak->ephemerons);
}

/* Settles the slot if its object is known to survive. Others' marks cannot be read as they work. */
static bool survives(const struct worker *worker, void *slot)
{
    struct precise_heap *heap = worker->heap;
    uintptr_t address = precise_heap_address(heap, *(tracegc_slot *)slot);
    return address - worker->cycle.start >= worker->cycle.bytes ||
           (!heap->team.shared && precise_cycle_follow(heap, slot));
}

/* The verifier takes weak slots for strong ones, since the program can read them. */
bool tracegc_visit_weak_slow(struct tracegc_heap *tracers_heap, void *slot)
{
    const struct worker *worker = precise_worker_of(tracers_heap);
    struct precise_heap *heap = worker->heap;
    if (heap->verifier)
        return false;
    if (survives(worker, slot))
        return true;
    precise_team_lock(&heap->team);
    bool listed = precise_table_add(&heap->weak.slots, (uintptr_t)slot);
    precise_team_unlock(&heap->team);
    return listed;
}

bool tracegc_visit_ephemeron_slow(struct tracegc_heap *tracers_heap, void *key_slot,
                                  void *value_slot)
{
    const struct worker *worker = precise_worker_of(tracers_heap);
    struct precise_heap *heap = worker->heap;
    /* With its key alive, an ephemeron is two ordinary slots. */
    if (heap->verifier || survives(worker, key_slot))
        return false;
    uintptr_t key = precise_heap_address(heap, *(tracegc_slot *)key_slot);
    precise_team_lock(&heap->team);
    struct ephemeron *ephemeron = precise_table_add(&heap->weak.ephemerons, key);
    if (ephemeron) {
        ephemeron->key_slot = key_slot;
        ephemeron->value_slot = value_slot;
    }
    precise_team_unlock(&heap->team);
    return ephemeron != NULL;
}

static void wake(struct weak_slots *weak, struct ephemeron *ephemeron)
{
    if (ephemeron->woken)
        return;
    ephemeron->woken = true;
    ephemeron->next_awake = weak->first_awake;
    weak->first_awake = precise_table_index(ephemeron) + 1;
}

void tracegc_reach_slow(struct tracegc_heap *tracers_heap, uintptr_t address)
{
    struct precise_heap *heap = precise_worker_of(tracers_heap)->heap;
    struct table *ephemerons = &heap->weak.ephemerons;
    precise_cycle_await(heap, address, false);
    precise_team_lock(&heap->team);
    for (struct ephemeron *ephemeron = precise_table_find(ephemerons, address); ephemeron;
         ephemeron = precise_table_find_next(ephemerons, ephemeron))
        wake(&heap->weak, ephemeron);
    precise_team_unlock(&heap->team);
}

/* The value slot of an ephemeron that is awake, or NULL. */
static void *next_awake(struct precise_heap *heap)
{
    struct weak_slots *weak = &heap->weak;
    void *slot = NULL;
    precise_team_lock(&heap->team);
    if (weak->first_awake) {
        const struct ephemeron *awake = precise_table_at(&weak->ephemerons, weak->first_awake - 1);
        weak->first_awake = awake->next_awake;
        slot = awake->value_slot;
    }
    precise_team_unlock(&heap->team);
    return slot;
}

bool precise_weak_visit_awake(struct precise_heap *heap)
{
    struct weak_slots *weak = &heap->weak;
    for (; weak->judged < weak->ephemerons.count; weak->judged++) {
        struct ephemeron *ephemeron = precise_table_at(&weak->ephemerons, weak->judged);
        if (precise_cycle_survivor(heap, ephemeron->link.key))
            wake(weak, ephemeron);
        else
            precise_cycle_await(heap, ephemeron->link.key, true);
    }
    bool any = weak->first_awake;
    for (void *slot; (slot = next_awake(heap));)
        precise_worker_feed(heap->team.workers, slot);
    return any;
}

void precise_weak_clear_slots(struct precise_heap *heap)
{
    for (size_t index = 0; index < heap->weak.slots.count; index++) {
        const struct table_link *link = precise_table_at(&heap->weak.slots, index);
        tracegc_slot *slot = (tracegc_slot *)link->key;
        if (!precise_cycle_follow(heap, slot))
            *slot = heap->model.cleared;
    }
    precise_table_clear(&heap->weak.slots);
}

void precise_weak_clear_ephemerons(struct precise_heap *heap)
{
    for (size_t index = 0; index < heap->weak.ephemerons.count; index++) {
        const struct ephemeron *ephemeron = precise_table_at(&heap->weak.ephemerons, index);
        if (!precise_cycle_follow(heap, ephemeron->key_slot)) {
            *ephemeron->key_slot = *ephemeron->value_slot = heap->model.cleared;
            precise_cycle_await(heap, ephemeron->link.key, false);
        }
    }
    precise_table_clear(&heap->weak.ephemerons);
    heap->weak.judged = 0;
}
