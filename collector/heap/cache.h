/* A thread's cache: a stack of free slots for each small class, and the two fast paths.
 *
 * Only its thread touches a cache, with no lock or atomic instruction, except that a stop reads it,
 * and may empty it if it is idle. A block goes into the cache of whoever frees it, so a free from
 * another thread costs the same as any other. Neither path touches the block itself. */
#pragma once

#include "base/array.h"
#include "collector/heap/scrub.h"

/* Each allocation prefetches the slot that is this many further down its stack. After a refill that
 * one is cold, or in the cache of the core that freed it. */
enum { CACHE_AHEAD = 8 };

struct cache {
    /* Below each stack lie CACHE_AHEAD entries with a null state. */
    struct taken *top[CACHED_CLASS_COUNT];
    /* Bytes until cache_pop() declines, for whoever samples or counts allocations. */
    ptrdiff_t countdown;
    size_t first_chunk;  /* the heap's base, in chunks */
    size_t reach_chunks; /* from there: where cache_find() may look. Zero while scrubbing */
    const struct shortcut *shortcuts;
    struct taken *end[CACHED_CLASS_COUNT];
    uint8_t class_of[LARGEST_CACHED_BYTES / GRANULE_BYTES]; /* by request / GRANULE_BYTES */

    struct taken *bottom[CACHED_CLASS_COUNT];
    size_t most_share_bytes; /* of slots, that each stack has room for */
    struct arena *arena;
    struct scrub_credit scrub_credit;
    size_t seen_use;                 /* a digest of its state at the last caches_find_idle() */
    const struct taken *watched_top; /* of this class, when the heap last grew for this thread */
    unsigned watched_class;
    bool has_grown, is_idle;
    bool is_torn; /* a stack is being flushed or filled */
    int pid, tid; /* of its thread; the tid is 0 if a fork left it behind */
    struct cache *next, **link;
};

/* An initialiser for a constant cache, on which both fast paths always decline. */
extern __attribute__((visibility("hidden"))) const struct taken cache_no_slots[1];
#define CACHE_NONE \
    { \
        .top = { [0 ... CACHED_CLASS_COUNT - 1] = (struct taken *)cache_no_slots + 1 } \
    }

static inline bool cache_is_real(const struct cache *cache)
{
    return cache->arena;
}

/* malloc's fast path, for a request below LARGEST_CACHED_BYTES. NULL if it declines. */
static ALWAYS_INLINE void *cache_pop(struct cache *cache, size_t request)
{
    size_t size_class = cache->class_of[request / GRANULE_BYTES];
    struct taken *top = cache->top[size_class] - 1;
    slot_state *state = top->state;
    if (UNLIKELY(!state) || UNLIKELY((cache->countdown -= (ptrdiff_t)request) < 0))
        return NULL;
    prefetch_to_write(top[-CACHE_AHEAD].block);
    void *block = top->block;
    __asm__ volatile("" : "+r"(block) : : "memory");
    cache->top[size_class] = top;
    state_store(state, SLOT_LIVE);
    if (!block)
        __builtin_unreachable();
    return block;
}

/* A block of a cached class. */
struct cached {
    slot_state *state;
    size_t size_class, slot_bytes;
};

/* Whether a plainly live block of a cached class starts at this address. */
static ALWAYS_INLINE bool cache_find(const struct cache *cache, const void *block,
                                     struct cached *found)
{
    size_t chunk = ((uintptr_t)block >> CHUNK_SHIFT) - cache->first_chunk;
    if (UNLIKELY(chunk >= cache->reach_chunks))
        return false;
    const struct shortcut *shortcut = &cache->shortcuts[chunk];
    uint64_t reciprocal = shortcut->reciprocal;
    /* The high half is the slot's number. The low half is small only at a slot's start. */
    unsigned __int128 product = (unsigned __int128)(uint16_t)(uintptr_t)block * reciprocal;
    if (UNLIKELY((uint64_t)product >= reciprocal))
        return false;
    *found = (struct cached){shortcut->states + (size_t)(product >> 64), (uint8_t)reciprocal,
                             (uint16_t)(reciprocal >> 8)};
    return LIKELY(state_load(found->state) == SLOT_LIVE);
}

/* Frees a block that cache_find() accepted. False if the stack is full. */
static ALWAYS_INLINE bool cache_push(struct cache *cache, size_t size_class, struct taken slot)
{
    struct taken *top = cache->top[size_class];
    if (UNLIKELY(top == cache->end[size_class]))
        return false;
    state_store(slot.state, SLOT_TAKEN);
    /* The barriers also keep the compiler from pairing the stores through a vector register. */
    top->block = slot.block;
    hold_in_register(slot.block);
    top->state = slot.state;
    hold_in_register(slot.block);
    cache->top[size_class] = top + 1;
    hold_in_register(slot.block);
    return true;
}

/* NULL when memory is exhausted. */
struct cache *cache_create(struct heap *heap);
void cache_destroy(struct heap *heap, struct cache *cache);

/* Returns every slot to its span. */
void cache_drain(struct heap *heap, struct cache *cache);

/* Fills an empty stack from the arena. False when memory is exhausted. */
bool cache_refill(struct heap *heap, struct cache *cache, unsigned size_class);

/* Makes room on a full stack. */
void cache_flush(struct heap *heap, struct cache *cache, unsigned size_class);

/* Whether to zero this many bytes as they change owner. */
bool cache_should_scrub(struct heap *heap, struct cache *cache, size_t bytes);

/* After each slow allocation, with the untouched memory that the heap took for it. */
void cache_account(struct heap *heap, struct cache *cache, size_t grown_bytes);

/* Visits the slots in every cache. In a stop. */
void caches_each_slot(const struct heap *heap, void (*visit)(void *, struct taken), void *argument);

/* Finds the caches that have not been used since the last call, and returns what they hold. */
size_t caches_find_idle(struct heap *heap);

/* In a stop: empties those into the list, if they are still idle and their threads allow. The tid
 * of a cache that has no thread is 0. */
typedef ARRAY_OF(struct taken) taken_list;
void caches_take_idle(struct heap *heap, bool (*may_take_from)(int tid), taken_list *slots);

/* In the child of a fork, with every lock held: `own` is the one cache that still has a thread. */
void caches_after_fork(struct heap *heap, struct cache *own);
