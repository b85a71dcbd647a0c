#include "collector/mark/pool.h"

#include "base/arch.h"

#include <limits.h>
#include <string.h>

enum { SPINS = 1000 };
/* Nobody wakes a sleeper for new work: on a long list that would cost more than the work. */
#define NAP_NS (100 * US_NS)

bool pool_add(struct pool *pool, enum grey_kind kind, const struct grey *items, size_t count)
{
    lock_acquire(&pool->lock);
    __auto_type list = &pool->lists[kind];
    bool fits = array_reserve(list, count);
    if (fits && count) {
        memcpy(list->items + list->count, items, count * sizeof *items);
        list->count += count;
        if (atomic_load_explicit(&pool->hungry, memory_order_relaxed))
            atomic_store_explicit(&pool->hungry, false, memory_order_relaxed);
    }
    lock_release(&pool->lock);
    return fits;
}

size_t pool_take(struct pool *pool, struct grey *items, size_t most, bool may_read,
                 enum grey_kind *kind)
{
    lock_acquire(&pool->lock);
    *kind = pool->lists[GREY_PLAIN].count                 ? GREY_PLAIN
            : pool->lists[GREY_CAREFUL].count && may_read ? GREY_CAREFUL
            : pool->lists[GREY_TRACED].count              ? GREY_TRACED
                                                          : GREY_SPANS;
    __auto_type list = &pool->lists[*kind];
    size_t count = min_size(*kind == GREY_CAREFUL ? 1 : most, (list->count + 1) / 2);
    if (count) {
        list->count -= count;
        memcpy(items, list->items + list->count, count * sizeof *items);
        pool->holders++;
    }
    lock_release(&pool->lock);
    return count;
}

static bool is_empty(const struct pool *pool)
{
    return !pool->lists[GREY_PLAIN].count && !pool->lists[GREY_CAREFUL].count &&
           !pool->lists[GREY_SPANS].count && !pool->lists[GREY_TRACED].count;
}

void pool_done(struct pool *pool)
{
    lock_acquire(&pool->lock);
    bool finished = --pool->holders == 0 && is_empty(pool);
    bool awaited = finished && atomic_exchange_explicit(&pool->hungry, false, memory_order_relaxed);
    lock_release(&pool->lock);
    if (awaited)
        os_wake(&pool->hungry, INT_MAX);
}

bool pool_await(struct pool *pool)
{
    lock_acquire(&pool->lock);
    bool empty = is_empty(pool), finished = empty && !pool->holders;
    if (empty && !finished)
        atomic_store_explicit(&pool->hungry, true, memory_order_relaxed);
    lock_release(&pool->lock);
    if (!empty || finished)
        return !finished;
    for (int i = 0; i < SPINS; i++) {
        if (!atomic_load_explicit(&pool->hungry, memory_order_relaxed))
            return true;
        arch_relax();
    }
    os_wait(&pool->hungry, true, os_now_ns() + NAP_NS);
    return true;
}

void pool_release(struct pool *pool)
{
    for (size_t kind = 0; kind < GREY_KINDS; kind++)
        array_release(&pool->lists[kind]);
}
