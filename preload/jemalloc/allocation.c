/* The allocation calls. Their blocks may go to free(), which a program may replace, so they are
 * made of the exported malloc family and not of what lies behind it. */
#include "collector/heap/block.h"
#include "collector/heap/zero.h"
#include "preload/jemalloc/jemalloc.h"
#include "runtime/next.h"
#include "runtime/runtime.h"

#include <malloc.h>
#include <string.h>

/* By the arena's field of the flags. */
static _Atomic bool hooked_arenas[JEMALLOC_ALL_ARENAS];

void jemalloc_set_hooked(size_t arena, bool hooked)
{
    if (arena + 1 < COUNT_OF(hooked_arenas))
        hooked_arenas[arena + 1] = hooked;
}

static bool is_hooked(int flags)
{
    return hooked_arenas[(unsigned)flags >> MALLOCX_ARENA_SHIFT];
}

static size_t alignment_of(int flags)
{
    return (size_t)1 << (flags & MALLOCX_LOG_ALIGNMENT);
}

static void *zero_from(void *block, size_t offset)
{
    size_t usable = malloc_usable_size(block);
    if (offset < usable)
        zero_range((struct range){(uintptr_t)block + offset, (uintptr_t)block + usable});
    return block;
}

void *mallocx(size_t bytes, int flags)
{
    if (UNLIKELY(is_hooked(flags)))
        return NEXT(mallocx)(bytes, flags);
    if (LIKELY(alignment_of(flags) <= GRANULE_BYTES))
        return flags & MALLOCX_ZERO ? calloc(1, bytes) : malloc(bytes);
    void *block = memalign(alignment_of(flags), bytes);
    return flags & MALLOCX_ZERO ? zero_from(block, 0) : block;
}

void *rallocx(void *block, size_t bytes, int flags)
{
    if (UNLIKELY(is_hooked(flags)))
        return NEXT(rallocx)(block, bytes, flags);
    size_t usable = malloc_usable_size(block), kept = min_size(usable, bytes);
    void *resized = block;
    if (alignment_of(flags) <= GRANULE_BYTES) {
        resized = realloc(block, max_size(bytes, 1));
    } else if ((uintptr_t)block % alignment_of(flags) || nallocx(bytes, flags) != usable) {
        if (!(resized = memalign(alignment_of(flags), bytes)))
            return NULL;
        memcpy(resized, block, kept);
        free(block);
    }
    return flags & MALLOCX_ZERO ? zero_from(resized, kept) : resized;
}

/* The answer is the size that the block now has, and jemalloc too may leave that as it was. */
size_t xallocx(void *block, size_t bytes, size_t extra, int flags)
{
    (void)bytes, (void)extra;
    return sallocx(block, flags);
}

size_t sallocx(const void *block, int flags)
{
    (void)flags;
    return malloc_usable_size((void *)block);
}

size_t nallocx(size_t bytes, int flags)
{
    if (UNLIKELY(is_hooked(flags)))
        return NEXT(nallocx)(bytes, flags);
    if (bytes > PTRDIFF_MAX || alignment_of(flags) > PTRDIFF_MAX || !runtime_collector())
        return 0;
    return block_usable_bytes((struct request){.bytes = bytes, .alignment = alignment_of(flags)});
}

void dallocx(void *block, int flags)
{
    (void)flags;
    free(block);
}

void sdallocx(void *block, size_t bytes, int flags)
{
    (void)bytes, (void)flags;
    free(block);
}
