/* One thread's share of the tracing: it runs the model's loop, and does for the loop all that is
 * rare. Slots reach its stack from the loop, from a root tracer, which follows each before
 * tracegc_visit returns, and from its feeder. The feeder traces whenever it has a batch, so that a
 * large object or a long list of slots takes no memory in proportion. */
#pragma once

#include <pthread.h>

#include "collector/precise/space.h"

enum {
    WORKER_STEPS = 1024, /* between one look at the team and the next */
    WORKER_BATCH_SLOTS = 4096,
    WORKER_DELAYED_SLOTS = 16
};

/* A slot whose object is in a block that another worker holds. */
struct letter {
    void *slot;
    struct worker *to;
};

/* The start of a sparse mapping. */
struct worker_memory {
    void *batch[WORKER_BATCH_SLOTS];
    struct letter outbox[WORKER_STEPS];
    void *stack[];
};

struct worker {
    struct tracegc_cycle cycle;
    struct precise_heap *heap;
    struct worker_memory *memory;
    size_t memory_bytes;
    struct tracegc_tracer feeder;
    bool in_loop;
    size_t root_count;
    struct block *gray; /* large objects that it has reached and not yet traced */

    size_t misses; /* of the loop's cache, in its current or last run */
    bool delays;
    void *delayed[WORKER_DELAYED_SLOTS]; /* a ring, with NULL for none */

    struct buffer buffer; /* for copies. Its cursor is where the loop's last was. */
    size_t copied_bytes;
    bool cannot_copy;

    /* For team.c. Others read the lease at every claim, so it has a cache line to itself. They
     * touch what follows it under the team's lock. */
    size_t letters;
    size_t steps_to_sharing;
    char before_lease[56];
    _Atomic uint64_t lease;
    char after_lease[56];
    bool busy;
    void **inbox;
    size_t inbox_count;
    pthread_t thread;
    char before_next_worker[64];
};

static inline struct worker *precise_worker_of(struct tracegc_heap *tracers_heap)
{
    return (struct worker *)tracers_heap;
}

static inline size_t precise_worker_waiting(const struct worker *worker)
{
    return (size_t)(worker->cycle.top - worker->cycle.bottom);
}

/* Makes sure that the model's loop is one that this library can drive. */
void precise_worker_choose_loop(struct worker *worker);
/* Maps room for a stack of `bytes`, between collections. */
bool precise_worker_reserve(struct worker *worker, size_t bytes);
void precise_worker_free(struct worker *worker);

void precise_worker_begin(struct worker *worker);
/* Returns the bytes that it copied. */
size_t precise_worker_end(struct worker *worker);

/* For the first worker, while no other runs. */
struct tracegc_tracer precise_worker_root_tracer(struct worker *worker);
void precise_worker_forbid_copies(struct worker *worker, bool forbidden);

/* As tracegc_visit to its feeder, but without reading the slot, which another worker may hold. */
void precise_worker_feed(struct worker *worker, void *slot);
void precise_worker_push(struct worker *worker, void *const *slots, size_t count);
/* Traces until it has nothing left of its own. */
void precise_worker_run(struct worker *worker);
