/* A collector: a heap, the world that holds its roots, and the state of the cycle under way. One
 * thread at a time drives it. */
#pragma once

#include "base/address_map.h"
#include "collector/mark/marker.h"
#include "format/statistics.h"

enum { MOST_EXTRA_LOCKS = 8 };

struct collector {
    struct heap *heap;
    struct world *world;
    bool verify; /* mark again with the verifier, and poison what is reclaimed */

    /* If not NULL, cycles mark in a stop and condemn what they find, in place of sweeping it. */
    struct audit *audit;

    /* If not NULL, cycles reclaim nothing, and send there what they find. */
    struct shelf *shelf;

    /* Runs between marking and sweeping, while the program runs. May be NULL. */
    void (*before_sweep)(struct collector *);

    /* For a language's runtime. Each may be NULL. The first lists more roots, in a stop or in the
     * clone. The second stands in for collector_stop() where that stop settles what is garbage. The
     * third may hold up any stop, once the locks are taken. */
    void (*trace_roots)(struct tracegc_marker *);
    void (*stop_to_decide)(struct collector *);
    void (*before_stop)(uint64_t deadline_ns);

    /* Taken before the heap's own for every stop and fork, in this order. Add to it at start-up. */
    struct lock *extra_locks[MOST_EXTRA_LOCKS];

    struct lock roots_lock;
    ARRAY_OF(struct range) added_roots;
    _Atomic bool newly_kept; /* since whitening */

    /* Whoever has waited for the cycle in vain sets this: it is to reclaim no more. */
    _Atomic bool abandoned;

    /* collector/weak_links.c and collector/finalizers.c, under roots_lock. The flags are hints. */
    struct address_map links, finalizers;
    ARRAY_OF(struct address_entry) due;
    struct address_map due_places; /* from a block to its index there */
    _Atomic bool has_links, has_due;

    struct statistics statistics;

    /* Of the stop under way, or the last. */
    bool stopped;
    uint64_t stopped_at_ns, longest_stop_ns;
    bool awaited; /* a thread waits for the whole cycle, and counts that as the stall */

    /* From marking_begin() to marking_end(). */
    struct marks marks;
    struct marker marker;
    ARRAY_OF(uintptr_t) uncloned; /* pointers in the roots that a clone lacks, or sees change */

    struct lock trace_lock; /* collector/traced.c */

    /* collector/rescan.c */
    struct lock assist_lock; /* the marker is open to assists only while `assistable` */
    bool assistable;
    _Atomic bool braking; /* the program writes pages as fast as they are scanned again */
};

/* Takes every lock, as a fork must. False, with none held, if the deadline passes first. */
bool collector_lock(struct collector *collector, uint64_t deadline_ns);
void collector_unlock(struct collector *collector);

/* Takes every lock and stops the world, so that the heap and the roots hold still. False, with the
 * world's failure set and nothing held, if either fails. Resuming then does nothing. */
bool collector_stop(struct collector *collector);
void collector_resume(struct collector *collector);
/* The stop as of which blocks are garbage. */
void collector_stop_to_decide(struct collector *collector);

/* The statistics, with the heap's sizes as they are now. */
const struct statistics *collector_statistics(struct collector *collector);

/* The world's roots, the added ones and the finalizers'. The kept blocks are roots too: see their
 * states. */
void collector_each_root(struct collector *collector, enum root_scope scope, root_fn *visit,
                         void *argument);

bool collector_add_roots(struct collector *collector, struct range range);
bool collector_remove_roots(struct collector *collector, struct range range);

/* Before a block with SLOT_WATCHED is freed: drops its finalizer, and the links that it holds. */
void collector_forget(struct collector *collector, const struct slot *block);

/* False if the address is in no block. */
bool collector_set_kept(struct collector *collector, uintptr_t address, bool kept);
