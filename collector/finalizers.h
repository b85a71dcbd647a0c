/* Finalizers: functions that become due when a cycle finds their block unreachable. That cycle
 * keeps the block and all that it reaches, and the program runs them when it chooses to.
 *
 * The verdict is written in the marks, so a clone can reach it too. The functions for the program
 * take collector->roots_lock. */
#pragma once

#include "collector/collector.h"

enum finalizer_order {
    /* What the block reaches is finalized in a later cycle. A block that reaches itself never is.
     */
    FINALIZE_ORDERED,
    FINALIZE_IGNORING_SELF, /* the same, but for pointers straight into the block itself */
    FINALIZE_UNORDERED,
    FINALIZE_LAST, /* ordered, and also waits for the unordered blocks that reach it */
};

typedef void finalizer_fn(void *block, void *data);

struct finalizer {
    finalizer_fn *run; /* NULL for none */
    void *data;        /* a root until it has run */
    enum finalizer_order order;
};

/* Gives the block a finalizer in exchange for its old one. False when memory is exhausted. */
bool finalizer_swap(struct collector *collector, const struct slot *block,
                    struct finalizer *finalizer);

/* Runs those that are due, on this thread and with no lock held. Returns their number. */
size_t finalizers_run(struct collector *collector);

/* Each finalizer's data, and the blocks that are due. */
void finalizers_each_root(struct collector *collector, root_fn *visit, void *argument);

/* In a stop or in the clone, with nothing grey: gives MARK_DUE to the blocks whose turn has come,
 * and leaves no block white that a finalizer could reach. */
void finalizers_mark(struct collector *collector, unsigned threads);
/* Before the sweep, while the program runs: makes those due. */
void finalizers_queue(struct collector *collector);

/* Drops the finalizer of a block that is being freed, even if it is due. */
void finalizers_forget(struct collector *collector, const struct slot *block);
