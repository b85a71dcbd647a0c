#include "collector/precise/team.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/precise/heap.h"

enum {
    POOL_SLOTS = 16384,
    /* Waking a worker costs some thousand steps. Sharing backs off, for work that does not split.
     */
    FIRST_SHARING_STEPS = 2 * WORKER_STEPS,
    MAX_SHARING_STEPS = 16 * WORKER_STEPS,
    /* Up to this deep, a stack is taken to be a path down a tree. */
    PATH_SLOTS = 256
};

/* A lease is its worker's index, plus a multiple of the most workers that only ever rises. The
 * release pairs with the acquire in precise_team_claim, and hands over the marks and objects. */
static void renew_lease(struct worker *worker)
{
    memset(worker->cycle.cache, 0, sizeof worker->cycle.cache);
    uint64_t lease = atomic_load_explicit(&worker->lease, memory_order_relaxed);
    atomic_store_explicit(&worker->lease, lease + TEAM_MAX_WORKERS, memory_order_release);
}

bool precise_team_claim(struct worker *worker, struct block *block, void *slot)
{
    uint64_t own = atomic_load_explicit(&worker->lease, memory_order_relaxed);
    uint64_t lease = atomic_load_explicit(&block->lease, memory_order_acquire);
    while (lease != own) {
        struct worker *holder = &worker->heap->team.workers[lease % TEAM_MAX_WORKERS];
        if (atomic_load_explicit(&holder->lease, memory_order_acquire) == lease) {
            worker->memory->outbox[worker->letters++] = (struct letter){slot, holder};
            return false;
        }
        if (atomic_compare_exchange_weak_explicit(&block->lease, &lease, own, memory_order_acq_rel,
                                                  memory_order_acquire))
            break;
    }
    return true;
}

static void set_busy(struct team *team, struct worker *worker, bool busy)
{
    worker->busy = busy;
    team->busy += busy ? 1 : -1U;
}

static void fetch(struct worker *worker, void **slots, size_t *count)
{
    precise_worker_push(worker, slots, *count);
    *count = 0;
}

/* With the lock held, works until there is nothing left for this busy worker. */
static void serve(struct team *team, struct worker *worker)
{
    while (worker->inbox_count || team->pool_count) {
        if (worker->inbox_count)
            fetch(worker, worker->inbox, &worker->inbox_count);
        else
            fetch(worker, team->pool, &team->pool_count);
        pthread_mutex_unlock(&team->lock);
        precise_worker_run(worker);
        pthread_mutex_lock(&team->lock);
    }
    renew_lease(worker); /* [idle-hold-nothing] */
    set_busy(team, worker, false);
}

static void *help(void *data)
{
    struct worker *worker = data;
    struct team *team = &worker->heap->team;
    pthread_mutex_lock(&team->lock);
    while (!team->closing) {
        if (!team->pool_count) {
            precise_os_wait(&team->changed, &team->lock);
            continue;
        }
        set_busy(team, worker, true);
        serve(team, worker);
        if (!team->busy)
            pthread_cond_broadcast(&team->changed);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* Also forgets the threads of the process that this one was forked from. */
static void adopt(struct team *team)
{
    if (team->pid == getpid())
        return;
    team->pid = getpid();
    team->started = 1;
    team->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    team->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void start_sharing(struct team *team)
{
    adopt(team);
    if (!team->pool)
        team->pool = calloc(POOL_SLOTS, sizeof *team->pool);
    for (; team->pool && team->started < team->count; team->started++) {
        struct worker *worker = &team->workers[team->started];
        if (!precise_os_start_thread(&worker->thread, help, worker))
            break;
    }
    team->shared = team->started > 1;
}

/* Gives away from the bottom. On a path each slot leads to as much as all those above it, so every
 * other one makes the fairest half. Elsewhere neighbours are best kept together. */
static void share(struct team *team, struct worker *worker)
{
    void **bottom = worker->cycle.bottom;
    size_t waiting = precise_worker_waiting(worker), count = MIN(waiting / 2, POOL_SLOTS);
    if (waiting > PATH_SLOTS) {
        memcpy(team->pool, bottom, count * sizeof *bottom);
    } else {
        for (size_t index = 0; index < count; index++)
            team->pool[index] = bottom[2 * index];
        for (size_t index = count; index--;)
            bottom[count + index] = bottom[2 * index + 1];
    }
    worker->cycle.bottom += count;
    team->pool_count = count;
    renew_lease(worker);
    worker->steps_to_sharing = team->sharing_steps;
    team->sharing_steps = MIN(team->sharing_steps + team->sharing_steps / 16, MAX_SHARING_STEPS);
}

static void post(struct worker *worker)
{
    for (size_t index = 0; index < worker->letters; index++) {
        const struct letter *letter = &worker->memory->outbox[index];
        struct worker *to = letter->to->busy ? letter->to : worker;
        to->inbox[to->inbox_count++] = letter->slot;
    }
    worker->letters = 0;
}

void precise_team_exchange(struct worker *worker, size_t steps)
{
    struct team *team = &worker->heap->team;
    if (team->active == 1)
        return;
    worker->steps_to_sharing -= MIN(steps, worker->steps_to_sharing);
    bool can_share = !worker->steps_to_sharing && precise_worker_waiting(worker) > 1;
    if (!team->shared && can_share) {
        start_sharing(team);
        worker->steps_to_sharing = MAX_SHARING_STEPS;
    }
    if (!team->shared)
        return;
    pthread_mutex_lock(&team->lock);
    post(worker);
    fetch(worker, worker->inbox, &worker->inbox_count);
    bool shares = can_share && team->busy < team->started && !team->pool_count;
    if (shares)
        share(team, worker);
    pthread_mutex_unlock(&team->lock);
    if (shares)
        pthread_cond_signal(&team->changed);
}

void precise_team_finish(struct team *team)
{
    struct worker *first = team->workers;
    precise_worker_run(first);
    if (!team->shared)
        return;
    pthread_mutex_lock(&team->lock);
    do {
        serve(team, first);
        while (team->busy && !team->pool_count)
            precise_os_wait(&team->changed, &team->lock);
        set_busy(team, first, true);
    } while (team->pool_count);
    team->shared = false;
    pthread_mutex_unlock(&team->lock);
}

/* Any worker may come to hold every slot, in its inbox or in a stack that is half empty. */
static bool reserve_for_all(struct precise_heap *heap, size_t *slot_bytes)
{
    struct team *team = &heap->team;
    *slot_bytes = precise_heap_used_bytes(heap) + precise_roots_remembered_count(heap) * 8 +
                  WORKER_BATCH_SLOTS * 8;
    /* Each worker leaves a block partly filled, which a compaction cannot afford. */
    if (team->count == 1 || heap->compacting ||
        precise_heap_used_bytes(heap) < FIRST_SHARING_STEPS * 8)
        return false;
    for (unsigned index = 0; index < team->count; index++)
        if (!precise_worker_reserve(&team->workers[index], 3 * *slot_bytes))
            return false;
    return true;
}

void precise_team_begin(struct precise_heap *heap)
{
    struct team *team = &heap->team;
    size_t inbox_bytes;
    team->active = reserve_for_all(heap, &inbox_bytes) ? team->count : 1;
    team->sharing_steps = FIRST_SHARING_STEPS;
    /* [holes-once] */
    for (unsigned index = 0; heap->full && index < team->count; index++)
        team->workers[index].buffer = (struct buffer){0};
    for (unsigned index = 0; index < team->active; index++) {
        struct worker *worker = &team->workers[index];
        precise_worker_begin(worker);
        worker->steps_to_sharing = FIRST_SHARING_STEPS;
        if (team->active > 1)
            worker->inbox = worker->cycle.end -= inbox_bytes / 8;
    }
}

size_t precise_team_end(struct precise_heap *heap)
{
    size_t copied_bytes = 0;
    renew_lease(heap->team.workers);
    for (unsigned index = 0; index < heap->team.active; index++)
        copied_bytes += precise_worker_end(&heap->team.workers[index]);
    return copied_bytes;
}

bool precise_team_init(struct precise_heap *heap)
{
    struct team *team = &heap->team;
    team->workers = calloc(heap->options.workers, sizeof *team->workers);
    if (!team->workers)
        return false;
    team->count = heap->options.workers;
    for (unsigned index = 0; index < team->count; index++) {
        team->workers[index].heap = heap;
        atomic_init(&team->workers[index].lease, TEAM_MAX_WORKERS + index);
    }
    set_busy(team, team->workers, true);
    precise_worker_choose_loop(team->workers);
    return precise_worker_reserve(team->workers, 0);
}

void precise_team_free(struct team *team)
{
    adopt(team);
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (unsigned index = 1; index < team->started; index++)
        pthread_join(team->workers[index].thread, NULL);
    for (unsigned index = 0; index < team->count; index++)
        precise_worker_free(&team->workers[index]);
    free(team->workers);
    free(team->pool);
}
