/* The malloc family, with glibc's contract. */
#include "runtime/allocate.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Each fast path lies within as few cache lines as it can. */
#define HOT EXPORT __attribute__((hot, aligned(64)))

/* C23. */
EXPORT void free_sized(void *block, size_t bytes);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t bytes);

HOT void *malloc(size_t bytes)
{
    return allocate(bytes);
}

HOT void free(void *block)
{
    release(block);
}

/* The size may be anything that realloc() left in place, so it does not give the class. */
void free_sized(void *block, size_t bytes)
{
    (void)bytes;
    release(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    (void)alignment, (void)bytes;
    release(block);
}

HOT void *calloc(size_t count, size_t size)
{
    size_t bytes = allocate_product(count, size);
    void *block = allocate_fast(bytes);
    /* All that malloc_usable_size() will report, as in glibc. */
    return LIKELY(block)
               ? memset(block, 0,
                        size_classes[thread_cache->class_of[bytes / GRANULE_BYTES]].slot_bytes)
               : allocate_slow(bytes, 0, true);
}

static NOINLINE void *move_small(void *block, size_t slot_bytes, size_t bytes)
{
    void *moved = allocate_fast(block_room_to_grow(slot_bytes, bytes));
    if (UNLIKELY(!moved))
        return resize_slow(block, bytes, NULL);
    memcpy(moved, block, min_size(slot_bytes, bytes));
    release(block);
    return moved;
}

HOT void *realloc(void *block, size_t bytes)
{
    if (!block)
        return allocate(bytes);
    struct cache *cache = thread_cache;
    struct cached found;
    if (UNLIKELY(!cache_find(cache, block, &found) || !bytes || cache->countdown < 0))
        return resize_slow(block, bytes, __builtin_return_address(0));
    if (bytes < found.slot_bytes &&
        block_still_fits(found.size_class, cache->class_of[bytes / GRANULE_BYTES]))
        return block;
    return move_small(block, found.slot_bytes, bytes);
}

EXPORT size_t malloc_usable_size(void *block)
{
    struct cached found;
    if (LIKELY(cache_find(thread_cache, block, &found)))
        return found.slot_bytes - 1;
    return block ? usable_bytes_slow(block) : 0;
}

EXPORT void *memalign(size_t alignment, size_t bytes)
{
    return allocate_aligned(bytes, alignment);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = allocate_aligned(bytes, alignment);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

EXPORT void *valloc(size_t bytes)
{
    return allocate_aligned(bytes, os_page_bytes());
}

EXPORT void *pvalloc(size_t bytes)
{
    size_t page = os_page_bytes();
    return allocate_aligned(bytes > PTRDIFF_MAX ? bytes : align_up(bytes, page), page);
}

ALIAS(aligned_alloc, memalign);
ALIAS(cfree, free);
ALIAS(__libc_malloc, malloc);
ALIAS(__libc_free, free);
ALIAS(__libc_calloc, calloc);
ALIAS(__libc_realloc, realloc);
ALIAS(__libc_memalign, memalign);
ALIAS(__libc_valloc, valloc);
ALIAS(__libc_pvalloc, pvalloc);
