/* The world: the process as the collector sees it. scan/ implements it for the real process, and
 * the unit tests with an array of roots. It is called per range, never per word.
 *
 * A `reason` is a static string that says why the roots cannot be known, or NULL for success. It
 * reads on from "cycle skipped: ". */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>

typedef const char *reason;

enum root_kind {
    ROOT_MAPPING,   /* globals, thread-local storage and all other memory of the program */
    ROOT_STACK,     /* the live part of a thread's stack block */
    ROOT_REGISTERS, /* a thread's saved registers */
    ROOT_KERNEL,    /* what the kernel holds for the program */
    ROOT_ADDED,     /* from tracegc_add_roots() */
    ROOT_HEAP,      /* not a root: a written part of the heap, from each_written() */
};

struct root {
    struct range range;
    enum root_kind kind;
    /* The range is a buffer of ours that lasts only for the call. Otherwise it is the program's
     * memory, which only read() may touch. */
    bool is_copy;
    int tid;          /* of the thread that it belongs to, or 0 */
    const char *name; /* the mapping's path, or what holds it in the kernel, or "" */
};

typedef void root_fn(void *argument, const struct root *root);
typedef void range_fn(void *argument, struct range range);
/* The `count` bytes that the program has at `address` can be read at `bytes` during the call. */
typedef void bytes_fn(void *argument, uintptr_t address, const void *bytes, size_t count);

/* Which roots each_root() lists. */
enum root_scope {
    ROOTS_ALL,
    ROOTS_NOT_CLONED, /* those that a clone would miss, or see change */
    ROOTS_CLONED,     /* the rest, in the clone */
    ROOTS_WRITTEN,    /* what each_written() lists in a stop; not for each_root() */
};

/* The part of one mapping that lies in the heap. */
struct extent {
    struct range range;
    uint64_t inode; /* 0 for anonymous memory */
    size_t resident_bytes;
    size_t touched_bytes; /* of those, since the last MADV_COLD */
    bool plain;           /* private and writable, with no lock, key or advice that matters */
};

struct mapping_count {
    size_t now, most;
};

typedef void extent_fn(void *argument, const struct extent *extent);
/* A page that is `written` is the process's own, and not a file's. */
typedef void present_fn(void *argument, struct range run, bool written);

enum { WORLD_READ_BUFFER_BYTES = 64 << 10, WORLD_CONTEXT_BYTES = 512 };

struct world {
    const struct world_methods *methods;
    /* [failure-sticks] The first thing that went wrong. The cycle then reclaims nothing. */
    _Atomic(reason) failure;
};

static inline void world_fail(struct world *world, reason why)
{
    reason none = NULL;
    if (why)
        atomic_compare_exchange_strong(&world->failure, &none, why);
}

static inline reason world_failure(struct world *world)
{
    return atomic_load_explicit(&world->failure, memory_order_relaxed);
}

struct world_methods {
    /* Before each stop, with no lock held: does what can be done while the program runs. Optional.
     */
    void (*prepare)(struct world *);
    /* Stops every thread of the program. Where it fails, they all run on. */
    reason (*stop)(struct world *);
    void (*resume)(struct world *);

    /* In a stop or in the clone. */
    void (*each_root)(struct world *, enum root_scope, root_fn *, void *argument);
    /* In a stop or in the clone: the parts of the heap that the program has protected or mapped
     * over, where a plain access could fault. False if there is no telling. */
    bool (*each_fragile)(struct world *, range_fn *, void *argument);

    /* Visits whatever the program may have written in the range, without faulting. Visits of
     * adjacent memory overlap by WORLD_CONTEXT_BYTES, so each word is seen whole and among its
     * neighbours. The threads of parallel() may call it side by side, each with a buffer of
     * WORLD_READ_BUFFER_BYTES, also while the program runs. */
    void (*read)(struct world *, struct range, void *buffer, bytes_fn *, void *argument);

    /* Whether read() works while the program runs, which track() makes sure of as well. */
    bool (*reads_beside)(struct world *);
    /* Starts to track writes to the heap. False if that is unavailable. Large roots that
     * each_root() lists next are tracked from the each_written() after it, so read them later. */
    bool (*track)(struct world *);
    /* While the program runs: what it wrote since the previous call, as far as that is tracked. In
     * a stop: the same, and every root or part of the heap that is not tracked. */
    void (*each_written)(struct world *, root_fn *, void *argument);
    void (*untrack)(struct world *);

    /* In a stop: starts body() in a copy-on-write clone. False if that is unavailable. */
    bool (*clone)(struct world *, void (*body)(void *), void *argument);
    /* After resume(): waits for the clone, and returns whether body() ran to its end. Its failure,
     * or its death, becomes this world's. False with no failure means that it lacked some memory,
     * which ROOTS_NOT_CLONED lists from now on. */
    bool (*await_clone)(struct world *);

    /* For the shelf, in a task. Both go in address order, and the second is false if the page
     * tables are hidden. */
    reason (*each_extent)(struct world *, extent_fn *, void *argument, struct mapping_count *);
    bool (*each_present)(struct world *, struct range, present_fn *, void *argument);
    /* In a stop: the ranges that may be written all the same, or cannot be loaded from. Gives a
     * reason if that may be true of any page. */
    reason (*each_restless)(struct world *, range_fn *, void *argument);

    /* Runs body() on up to `most` threads, this one among them, and waits for all. */
    void (*parallel)(struct world *, unsigned most, void (*body)(void *), void *argument);
};
