/* The grey memory that marking threads share, and how they agree that none is left. */
#pragma once

#include "base/array.h"
#include "base/lock.h"

/* Memory that is still to be scanned. */
struct grey {
    uintptr_t start;
    size_t bytes;
};

enum grey_kind {
    GREY_PLAIN,   /* in the heap, where loads cannot fault */
    GREY_CAREFUL, /* to be read through the world */
    GREY_SPANS,   /* no range, but a span of a backlog: its chunk and its lines */
    GREY_TRACED,  /* a block of a traced type */
    GREY_KINDS,
};

struct pool {
    struct lock lock;
    ARRAY_OF(struct grey) lists[GREY_KINDS];
    unsigned holders; /* threads that took work and may yet add more */
    /* Set by a thread that found nothing, and cleared by whoever adds work. Read without the lock,
     * so it has a cache line to itself. */
    _Alignas(64) _Atomic uint32_t hungry;
};

/* False when memory is exhausted. */
bool pool_add(struct pool *pool, enum grey_kind kind, const struct grey *items, size_t count);

/* Takes up to `most` items of one kind, but only one careful item, and none unless `may_read`.
 * Whoever gets any is a holder until pool_done(). */
size_t pool_take(struct pool *pool, struct grey *items, size_t most, bool may_read,
                 enum grey_kind *kind);
void pool_done(struct pool *pool);

/* Waits a little for work. False once there is none and no holder either. */
bool pool_await(struct pool *pool);

void pool_release(struct pool *pool);
