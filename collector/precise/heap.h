/* The state of one precise heap, which only the thread that owns the heap touches.
 *
 * Small objects lie in `space`, or with generations begin in `nursery` and move to `space` when
 * they first survive. A full collection copies both into `spare`, which then trades places with
 * `space`. Large objects, and objects that were pinned during a collection, are fixed: they are
 * marked where they lie.
 *
 * [reserve-held]     `space`, `spare` and the work area can each take `capacity_bytes`, and the
 *                    small objects never total more, so copying cannot run out of memory.
 * [marks-clear]      Between collections, the marks of the used part of a space are zero.
 * [old-young-noted]  Every slot of an old object that refers to the nursery is remembered, or is
 *                    in a fixed object made since the last collection.
 * [settled-are-old]  The first `settled` entries of a side table are about old objects. */
#pragma once

#include "collector/precise/finalizers.h"
#include "collector/precise/fixed.h"
#include "collector/precise/identity.h"
#include "collector/precise/quarantine.h"
#include "collector/precise/roots.h"
#include "collector/precise/space.h"
#include "collector/precise/table.h"
#include "collector/precise/weak.h"
#include "tracegc/precise.h"

struct precise_heap {
    struct tracegc_heap public;
    struct tracegc_model model;
    struct tracegc_heap_options options; /* with the defaults filled in */

    struct space space;
    struct space spare;
    struct space nursery;
    struct space *eden; /* where the cursor is: the nursery if there is one, or else `space` */
    void *work;         /* the copying loop's stack and queue */
    size_t work_bytes;

    size_t goal_bytes;     /* all objects may total this before the next full collection */
    size_t capacity_bytes; /* for small objects */
    size_t unnoted_bytes;  /* allocated since the preloaded library was last told the totals */
    size_t root_bytes;     /* of the slots outside objects that the last collection visited */

    struct roots roots;
    struct fixed_objects fixed;
    struct table pins;
    struct weak_slots weak;
    struct finalizers finalizers;
    struct identities hashes;
    struct identities sizes; /* of every object, under TRACEGC_DEBUG_VERIFY */
    struct quarantine quarantine;

    struct tracegc_cycle cycle;
    bool collecting;
    bool full;    /* whether the current collection is */
    bool copying; /* whether the copying loop is running */
    size_t visited_slots;
    struct verifier *verifier;
    char fault[200];
    struct tracegc_heap_stats stats;
};

static inline struct precise_heap *precise_heap_of(struct tracegc_heap *public)
{
    return (struct precise_heap *)public;
}

/* The same for a call that a model or root callback must not make. Also brings the used bytes of
 * `eden` up to date with the cursor. */
struct precise_heap *precise_heap_enter(struct tracegc_heap *public);

static inline bool precise_heap_has_nursery(const struct precise_heap *heap)
{
    return heap->options.nursery_bytes != 0;
}

static inline size_t precise_heap_small_bytes(const struct precise_heap *heap)
{
    return heap->space.used_bytes + heap->nursery.used_bytes;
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

/* These ask the model about the object that a reference refers to. */
size_t precise_heap_size(const struct precise_heap *heap, tracegc_value value);
void precise_heap_trace(struct precise_heap *heap, tracegc_value value);

/* A tracer with no stack, which hands each slot to tracegc_visit_slow at once. */
static inline struct tracegc_tracer precise_heap_tracer(struct precise_heap *heap)
{
    return (struct tracegc_tracer){.heap = &heap->public};
}
