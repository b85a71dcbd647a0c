#include "collector/heap/cache.h"

#include "collector/heap/arena.h"
#include "collector/heap/purge.h"

#include <string.h>
#include <sys/mman.h>

enum {
    /* A stack starts small and doubles each time it runs empty or full. */
    FIRST_CAPACITY = 4,
    LEAST_CAPACITY = 8,
    MOST_CAPACITY = 4096,
    /* The threads divide this much of each class between their stacks, down to the second figure.
     */
    SHARED_SLOT_BYTES = 256 * KIB,
    LEAST_SHARE_BYTES = 16 * KIB,
    /* A refill may zero its slots, and they should still be in the first-level cache when used. */
    MOST_REFILL_BYTES = 32 * KIB,
};

const struct taken cache_no_slots[1];

static size_t share_among(size_t threads)
{
    return max_size(SHARED_SLOT_BYTES / max_size(threads, 1), LEAST_SHARE_BYTES);
}

static size_t capacity_for(unsigned size_class, size_t share_bytes)
{
    size_t slots = share_bytes / size_classes[size_class].slot_bytes;
    return min_size(max_size(slots, LEAST_CAPACITY), MOST_CAPACITY);
}

static size_t cache_bytes(size_t share_bytes)
{
    size_t entries = 0;
    for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++)
        entries += CACHE_AHEAD + capacity_for(i, share_bytes);
    return align_up(sizeof(struct cache) + entries * sizeof(struct taken), 128);
}

static void update_reach(struct heap *heap, struct cache *cache)
{
    bool scrubbing = cache->scrub_credit.bytes || mode_of(&heap->modes.scrubbing) == SCRUB_ALWAYS;
    cache->reach_chunks = scrubbing ? 0 : heap_chunk_count(heap);
}

static struct cache *new_cache(struct heap *heap)
{
    size_t share_bytes = share_among(heap->cache_count + 1), bytes = cache_bytes(share_bytes);
    struct cache *cache = own_carve(&heap->cache_slab, bytes, bytes);
    if (!cache)
        return NULL;
    cache->most_share_bytes = share_bytes;
    cache->first_chunk = heap->base >> CHUNK_SHIFT;
    for (size_t i = 0; i < COUNT_OF(cache->class_of); i++)
        cache->class_of[i] = (uint8_t)size_class_of(i * GRANULE_BYTES);
    cache->shortcuts = heap->shortcuts;
    struct taken *entry = (struct taken *)(cache + 1);
    for (unsigned i = 0; i < CACHED_CLASS_COUNT; entry += capacity_for(i++, share_bytes))
        cache->top[i] = cache->bottom[i] = entry += CACHE_AHEAD;
    return cache;
}

static struct arena *quietest_arena(struct heap *heap)
{
    struct arena *best = heap->arenas;
    for (unsigned i = 1; i < heap->arena_count; i++)
        if (heap->arenas[i].threads < best->threads && heap->arenas[i].type == TYPE_MALLOC)
            best = &heap->arenas[i];
    /* One more than there are CPUs, since the first thread often only waits for the others. */
    if (best->threads && heap->arena_count < MOST_ARENAS && heap->arena_count <= os_cpu_count())
        best = &heap->arenas[heap->arena_count++];
    return best;
}

static void link_cache(struct cache **link, struct cache *cache)
{
    cache->next = *link;
    cache->link = link;
    if (cache->next)
        cache->next->link = &cache->next;
    *link = cache;
}

static void unlink_cache(struct cache *cache)
{
    *cache->link = cache->next;
    if (cache->next)
        cache->next->link = cache->link;
}

/* A thread that first allocates in its last destructor, or is lost to a fork, leaves its cache
 * behind. Each new thread looks at one cache, in turn, and takes it over if so. */
static struct cache *find_orphan(struct heap *heap, int pid)
{
    struct cache *cache = heap->suspect ? heap->suspect : heap->caches;
    if (!cache)
        return NULL;
    heap->suspect = cache->next;
    return cache->pid == pid && (!cache->tid || !os_thread_exists(cache->tid)) ? cache : NULL;
}

struct cache *cache_create(struct heap *heap)
{
    int pid = os_pid(), tid = os_tid();
    lock_acquire(&heap->caches_lock);
    struct cache *cache = find_orphan(heap, pid);
    if (!cache) {
        if ((cache = heap->idle_caches))
            unlink_cache(cache);
        else
            cache = new_cache(heap);
        if (cache) {
            for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++)
                cache->end[i] = cache->bottom[i] + FIRST_CAPACITY;
            cache->arena = quietest_arena(heap);
            cache->arena->threads++;
            cache->scrub_credit = scrub_open_credit(!heap->cache_count++);
            link_cache(&heap->caches, cache);
        }
    }
    if (cache) {
        cache->pid = pid;
        cache->tid = tid;
        cache->countdown = 0;
        update_reach(heap, cache);
    }
    lock_release(&heap->caches_lock);
    return cache;
}

static void set_torn(struct cache *cache, bool torn)
{
    atomic_signal_fence(memory_order_seq_cst);
    cache->is_torn = torn;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Gives back the `count` oldest slots of a stack. */
static void give_oldest(struct heap *heap, struct cache *cache, unsigned size_class, size_t count)
{
    struct taken *bottom = cache->bottom[size_class], *top = cache->top[size_class];
    /* Meanwhile the stack holds slots that are no longer its own. A fork must not inherit those. */
    set_torn(cache, true);
    arena_give(heap, bottom, count);
    memmove(bottom, bottom + count, ((size_t)(top - bottom) - count) * sizeof *bottom);
    atomic_signal_fence(memory_order_seq_cst);
    cache->top[size_class] = top - count;
    set_torn(cache, false);
}

void cache_drain(struct heap *heap, struct cache *cache)
{
    for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++)
        if (cache->top[i] != cache->bottom[i])
            give_oldest(heap, cache, i, (size_t)(cache->top[i] - cache->bottom[i]));
}

void cache_destroy(struct heap *heap, struct cache *cache)
{
    cache_drain(heap, cache);
    lock_acquire(&heap->caches_lock);
    if (heap->suspect == cache)
        heap->suspect = cache->next;
    unlink_cache(cache);
    cache->arena->threads--;
    heap->cache_count--;
    link_cache(&heap->idle_caches, cache);
    lock_release(&heap->caches_lock);
}

/* Returns whether the stack grew. */
static bool widen(const struct heap *heap, struct cache *cache, unsigned size_class)
{
    size_t capacity = (size_t)(cache->end[size_class] - cache->bottom[size_class]);
    size_t share_bytes = min_size(share_among(heap->cache_count), cache->most_share_bytes);
    size_t wider = min_size(2 * capacity, capacity_for(size_class, share_bytes));
    if (wider > capacity)
        cache->end[size_class] = cache->bottom[size_class] + wider;
    return wider > capacity;
}

/* The slots lie in falling address order, mostly in runs. */
static void zero_slots(const struct taken *slots, size_t count, size_t slot_bytes)
{
    for (size_t i = count; i > 0;) {
        char *start = slots[--i].block, *end = start + slot_bytes;
        for (; i > 0 && slots[i - 1].block == end; i--)
            end += slot_bytes;
        memset(start, 0, (size_t)(end - start));
    }
}

/* A slot in a stack that has gone out of use may be all that holds its span. So while the heap
 * grows, the stacks are watched in turn, and one that has not moved is emptied. */
static void empty_unused_stack(struct heap *heap, struct cache *cache)
{
    unsigned size_class = cache->watched_class;
    struct taken *bottom = cache->bottom[size_class];
    if (cache->top[size_class] == cache->watched_top && cache->watched_top > bottom) {
        give_oldest(heap, cache, size_class, (size_t)(cache->watched_top - bottom));
        cache->end[size_class] = bottom + FIRST_CAPACITY;
    }
    cache->watched_class = (size_class + 1) % CACHED_CLASS_COUNT;
    cache->watched_top = cache->top[cache->watched_class];
}

bool cache_refill(struct heap *heap, struct cache *cache, unsigned size_class)
{
    if (cache->has_grown)
        empty_unused_stack(heap, cache);
    struct taken *bottom = cache->bottom[size_class];
    size_t wanted = min_size((size_t)(cache->end[size_class] - bottom) / 2,
                             capacity_for(size_class, MOST_REFILL_BYTES));
    set_torn(cache, true);
    widen(heap, cache, size_class);
    /* To prefetch a null pointer would walk the page tables each time. */
    for (struct taken *entry = bottom - CACHE_AHEAD; !bottom[-1].block; entry++)
        entry->block = bottom;
    struct batch batch = arena_take(heap, cache->arena, size_class, bottom + wanted, wanted);
    if (batch.count < wanted)
        memmove(bottom, bottom + wanted - batch.count, batch.count * sizeof *bottom);
    size_t slot_bytes = size_classes[size_class].slot_bytes;
    if (!batch.fresh && cache_should_scrub(heap, cache, batch.count * slot_bytes))
        zero_slots(bottom, batch.count, slot_bytes);
    atomic_signal_fence(memory_order_seq_cst);
    cache->top[size_class] = bottom + batch.count;
    cache_account(heap, cache, batch.grown_bytes);
    cache->has_grown = batch.grown_bytes;
    set_torn(cache, false);
    return batch.count > 0;
}

void cache_flush(struct heap *heap, struct cache *cache, unsigned size_class)
{
    if (!widen(heap, cache, size_class))
        give_oldest(heap, cache, size_class,
                    (size_t)(cache->top[size_class] - cache->bottom[size_class]) / 2);
}

bool cache_should_scrub(struct heap *heap, struct cache *cache, size_t bytes)
{
    if (!cache_is_real(cache))
        return heap_scrubs_much(heap);
    bool scrub = scrub_spend(heap, &cache->scrub_credit, bytes);
    update_reach(heap, cache);
    return scrub;
}

void cache_account(struct heap *heap, struct cache *cache, size_t grown_bytes)
{
    if (grown_bytes)
        purge_after_growth(heap);
    if (cache_is_real(cache)) {
        scrub_earn(heap, &cache->scrub_credit, grown_bytes);
        update_reach(heap, cache);
    }
}

/* Every allocation moves the countdown, and every free a top. Their threads may be running. */
static size_t use_of(const struct cache *cache, size_t *held_bytes)
{
    size_t digest = (size_t)__atomic_load_n(&cache->countdown, __ATOMIC_RELAXED);
    for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++) {
        size_t count =
            (size_t)(__atomic_load_n(&cache->top[i], __ATOMIC_RELAXED) - cache->bottom[i]);
        *held_bytes += count * size_classes[i].slot_bytes;
        digest = digest * 31 + count;
    }
    return digest;
}

size_t caches_find_idle(struct heap *heap)
{
    size_t idle_bytes = 0;
    if (!lock_acquire_until(&heap->caches_lock, os_now_ns() + MS_NS))
        return 0;
    for (struct cache *cache = heap->caches; cache; cache = cache->next) {
        size_t held_bytes = 0, use = use_of(cache, &held_bytes);
        cache->is_idle = use == cache->seen_use && held_bytes;
        cache->seen_use = use;
        idle_bytes += cache->is_idle ? held_bytes : 0;
    }
    lock_release(&heap->caches_lock);
    return idle_bytes;
}

void caches_take_idle(struct heap *heap, bool (*may_take_from)(int tid), taken_list *slots)
{
    for (struct cache *cache = heap->caches; cache; cache = cache->next) {
        size_t bytes = cache_bytes(cache->most_share_bytes);
        if (!cache->is_idle || cache->is_torn || !may_take_from(cache->tid) ||
            !array_reserve(slots, bytes / sizeof(struct taken)))
            continue;
        for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++) {
            while (cache->top[i] > cache->bottom[i])
                slots->items[slots->count++] = *--cache->top[i];
            cache->end[i] = cache->bottom[i] + FIRST_CAPACITY;
        }
        os_advise(os_pages_within((struct range){(uintptr_t)(cache + 1), (uintptr_t)cache + bytes}),
                  MADV_DONTNEED);
    }
}

void caches_each_slot(const struct heap *heap, void (*visit)(void *, struct taken), void *argument)
{
    for (const struct cache *cache = heap->caches; cache; cache = cache->next)
        for (unsigned i = 0; i < CACHED_CLASS_COUNT; i++)
            for (const struct taken *slot = cache->bottom[i]; slot < cache->top[i]; slot++)
                visit(argument, *slot);
}

void caches_after_fork(struct heap *heap, struct cache *own)
{
    int pid = os_pid();
    for (struct cache *cache = heap->caches; cache; cache = cache->next) {
        cache->pid = pid;
        cache->tid = cache == own ? os_tid() : 0;
        if (cache != own && cache->is_torn) {
            memcpy(cache->top, cache->bottom, sizeof cache->top);
            cache->is_torn = false;
        }
    }
}
