/* glibc's functions for looking into the allocator and adjusting it. */
#include "collector/heap/arena.h"
#include "collector/heap/purge.h"
#include "runtime/allocate.h"
#include "runtime/instance.h"
#include "runtime/schedule.h"

#include <limits.h>
#include <malloc.h>

/* A thread's own cache would count its free slots as used. */
static void drain_own_cache(void)
{
    if (cache_is_real(thread_cache))
        cache_drain(&instance.heap, thread_cache);
}

EXPORT int malloc_trim(size_t pad)
{
    (void)pad;
    if (!instance_has_heap())
        return 0;
    drain_own_cache();
    schedule_await_empty_spans();
    arenas_trim(&instance.heap);
    return purge_all(&instance.heap);
}

EXPORT struct mallinfo2 mallinfo2(void)
{
    struct heap *heap = &instance.heap;
    if (!instance_has_heap())
        return (struct mallinfo2){0};
    drain_own_cache();
    size_t used = arenas_used_bytes(heap), held = max_size(heap_footprint_bytes(heap), used);
    return (struct mallinfo2){
        .arena = held,
        .uordblks = used,
        .fordblks = held - used,
        .keepcost = min_size(heap->chunks.dirty * CHUNK_BYTES, held - used),
    };
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

EXPORT struct mallinfo mallinfo(void)
{
    struct mallinfo2 wide = mallinfo2();
    return (struct mallinfo){
        .arena = (int)wide.arena,
        .uordblks = (int)wide.uordblks,
        .fordblks = (int)wide.fordblks,
        .keepcost = (int)wide.keepcost,
    };
}

/* Its parameters tune parts of glibc's allocator that this one lacks, so all are accepted. */
EXPORT int mallopt(int parameter, int value)
{
    (void)parameter, (void)value;
    return 1;
}

ALIAS(__libc_mallinfo, mallinfo);
ALIAS(__libc_mallopt, mallopt);
