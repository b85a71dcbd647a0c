/* The allocator's entry points, for the functions that libc and libstdc++ name. The inline ones
 * are the fast paths. Each hands everything else to a slow twin, which also paces the collector
 * and catches misuse. A failure is NULL with errno set; success leaves errno alone. */
#pragma once

#include "collector/heap/block.h"
#include "runtime/thread.h"

void *allocate_slow(size_t bytes, size_t alignment, bool zeroed);
void *allocate_typed(struct request request);
void release_slow(void *block, const void *caller);
void release_into_full_cache(void *block, slot_state *state, size_t size_class);
void *resize_slow(void *block, size_t bytes, const void *caller);
size_t usable_bytes_slow(void *block);

/* Exports a function of the same file under another name. */
#define ALIAS(name, target) \
    EXPORT extern __typeof__(target)(name) __attribute__((alias(#target) COPY_ATTRIBUTES(target)))
#if __has_attribute(copy)
#define COPY_ATTRIBUTES(target) , copy(target)
#else
#define COPY_ATTRIBUTES(target)
#endif

/* A size that no allocation can have, if the product overflows. */
static inline size_t allocate_product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* NULL where allocate_slow() must be asked. */
static ALWAYS_INLINE void *allocate_fast(size_t bytes)
{
    return LIKELY(bytes < LARGEST_CACHED_BYTES) ? cache_pop(thread_cache, bytes) : NULL;
}

static ALWAYS_INLINE void *allocate(size_t bytes)
{
    void *block = allocate_fast(bytes);
    return LIKELY(block) ? block : allocate_slow(bytes, 0, false);
}

static ALWAYS_INLINE void release(void *block)
{
    struct cache *cache = thread_cache;
    struct cached found;
    if (UNLIKELY(!cache_find(cache, block, &found))) {
        if (block)
            release_slow(block, __builtin_return_address(0));
    } else if (UNLIKELY(!cache_push(cache, found.size_class, (struct taken){block, found.state}))) {
        release_into_full_cache(block, found.state, found.size_class);
    }
}

/* Any alignment. As in glibc, one that is no power of two is rounded up to the next. */
void *allocate_aligned(size_t bytes, size_t alignment);
