/* Each thread's cache, from its first allocation to its exit. */
#pragma once

#include "collector/heap/cache.h"

/* Never null. Before the thread has a cache, and after, it is a CACHE_NONE. */
extern THREAD_LOCAL __attribute__((visibility("hidden"))) struct cache *thread_cache;

/* Gives the thread a cache if it should have one, and returns thread_cache. Needs the heap. */
struct cache *thread_adopt_cache(void);

/* The same for free(), which glibc also calls when the thread's destructors have already run. */
struct cache *thread_cache_for_free(void);

static inline struct cache *thread_own_cache(void)
{
    return LIKELY(cache_is_real(thread_cache)) ? thread_cache : thread_adopt_cache();
}

/* Overwrites the frames of calls that have returned, and the vector registers. Both may hold
 * addresses of blocks for good: few functions but memmove() use the higher registers. */
void thread_wipe_dead_frames(void);
