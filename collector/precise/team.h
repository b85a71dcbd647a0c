/* Tracing on several threads. The thread that collects is the first worker. The others start when
 * there is first work to share, and sleep whenever there is none.
 *
 * Workers divide the blocks, not the objects. A worker claims a block by writing its lease there,
 * and from then on it alone marks and copies that block's objects, with plain stores. A slot that
 * leads to another's block is posted to that worker. Renewing a lease gives up all its blocks at
 * once, which a worker does when it runs out of work and when it shares some. So the blocks follow
 * the work, and a chain that only one worker can follow soon meets no claims.
 *
 * [idle-hold-nothing]  A worker that is not busy has no block, and no slot in its inbox. So tracing
 *                      is over when none is busy and the pool is empty. */
#pragma once

#include <sys/types.h>

#include "collector/precise/worker.h"

enum { TEAM_MAX_WORKERS = 64 };

struct team {
    struct worker *workers;
    unsigned count;
    unsigned active;  /* the first this many have the memory for this collection */
    unsigned started; /* and this many have a thread */
    pid_t pid;        /* of the process that those threads are in */
    bool shared;      /* whether others may be running. Only the first worker writes it. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned busy;
    void **pool; /* slots for whichever worker is first idle */
    size_t pool_count;
    size_t sharing_steps; /* that a worker takes before it shares again */
    bool closing;
};

bool precise_team_init(struct precise_heap *heap);
void precise_team_free(struct team *team);

void precise_team_begin(struct precise_heap *heap);
/* Returns when every worker has traced all that it can reach, and only the first is running. */
void precise_team_finish(struct team *team);
/* Returns the bytes that were copied. */
size_t precise_team_end(struct precise_heap *heap);

/* Returns false if another worker holds the block, which then gets the slot. */
bool precise_team_claim(struct worker *worker, struct block *block, void *slot);
/* Posts and fetches slots, and shares some if a worker is idle. For after each `steps`. */
void precise_team_exchange(struct worker *worker, size_t steps);

/* For what workers share of the heap. */
static inline void precise_team_lock(struct team *team)
{
    if (team->shared)
        pthread_mutex_lock(&team->lock);
}

static inline void precise_team_unlock(struct team *team)
{
    if (team->shared)
        pthread_mutex_unlock(&team->lock);
}
