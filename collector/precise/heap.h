/* The state of one precise heap, which its threads share under its lock.
 *
 * All objects lie in blocks. A collection condemns blocks, all of them or the nursery's, and says
 * of each whether its survivors are copied or kept where they lie. That choice is the whole
 * difference between the modes. Pinned objects, and those that there is no room to copy, are kept
 * in any block.
 *
 *   blocks, space, nursery   where objects go
 *   sizing                   when to collect
 *   threads                  who allocates, and how they are stopped
 *   cycle, sweep             a collection
 *   worker, team             its tracing, on one thread and on several
 *
 * [stack-held]       The first worker's stack has room for every word of the small objects, so a
 *                    collection cannot run out of memory.
 * [old-young-noted]  Every slot of an old object that refers to the nursery is remembered, or is
 *                    in one of the `newborn`. */
#pragma once

#include "collector/precise/finalizers.h"
#include "collector/precise/identity.h"
#include "collector/precise/nursery.h"
#include "collector/precise/pins.h"
#include "collector/precise/quarantine.h"
#include "collector/precise/roots.h"
#include "collector/precise/sizing.h"
#include "collector/precise/space.h"
#include "collector/precise/team.h"
#include "collector/precise/threads.h"
#include "collector/precise/weak.h"

struct precise_heap {
    struct blocks blocks; /* first, since its address is the heap's name to the preloaded library */
    struct tracegc_model model;
    struct tracegc_heap_options options; /* with the defaults filled in, but for the ratio */

    pthread_mutex_t lock;
    struct threads threads;
    struct team team;

    struct space space;
    struct nursery nursery;
    struct sizing sizing;
    struct quarantine quarantine;

    struct roots roots;
    struct pins pins;
    struct weak_slots weak;
    struct finalizers finalizers;
    struct identities identities;

    bool collecting;
    bool full, compacting; /* whether the current collection is */
    struct verifier *verifier;
    struct tracegc_heap_stats stats;
};

/* Takes the lock for a call from the program. This is not a safepoint. */
static inline struct precise_heap *precise_heap_lock(struct tracegc_heap *public)
{
    struct precise_heap *heap = precise_thread_of(public)->heap;
    pthread_mutex_lock(&heap->lock);
    return heap;
}

static inline void precise_heap_unlock(struct precise_heap *heap)
{
    pthread_mutex_unlock(&heap->lock);
}

static inline bool precise_heap_has_nursery(const struct precise_heap *heap)
{
    return heap->options.nursery_bytes != 0;
}

static inline size_t precise_heap_used_bytes(const struct precise_heap *heap)
{
    return precise_usage_bytes(&heap->space.old) + precise_usage_bytes(&heap->space.young);
}

static inline size_t precise_heap_movable_bytes(const struct precise_heap *heap)
{
    return heap->space.old.movable_bytes + heap->space.young.movable_bytes;
}

static inline size_t precise_heap_small_bytes(const struct precise_heap *heap)
{
    return precise_heap_movable_bytes(heap) + heap->space.old.fixed_bytes;
}

static inline uint64_t precise_heap_collections(const struct precise_heap *heap)
{
    return heap->stats.full_collections + heap->stats.young_collections;
}

/* Tells the preloaded library, if it is there. */
void precise_heap_note_totals(const struct precise_heap *heap);

/* The address in a value, or 0 for an immediate. */
static inline uintptr_t precise_heap_address(const struct precise_heap *heap, tracegc_value value)
{
    if (heap->model.is_immediate && heap->model.is_immediate(value))
        return 0;
    return value & ~heap->model.tag_mask;
}

/* The address of the object that a value refers to, or 0 if it is not a reference. */
uintptr_t precise_heap_resolve(const struct precise_heap *heap, tracegc_value value);

/* Has the model visit the slots of the object that a reference refers to. */
void precise_heap_trace(const struct precise_heap *heap, struct tracegc_tracer *tracer,
                        tracegc_value value);
