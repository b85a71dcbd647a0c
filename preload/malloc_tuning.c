/* glibc's functions for looking into the allocator and adjusting it. */
#include "collector/collector.h"
#include "collector/heap/arena.h"
#include "collector/heap/purge.h"
#include "runtime/allocate.h"
#include "runtime/runtime.h"
#include "runtime/schedule.h"

#include <limits.h>
#include <malloc.h>

/* The heap or NULL, without the thread's own cache, whose free slots would count as used. */
static struct heap *drained_heap(void)
{
    struct collector *collector = runtime_collector();
    if (collector && cache_is_real(thread_cache))
        cache_drain(collector->heap, thread_cache);
    return collector ? collector->heap : NULL;
}

EXPORT int malloc_trim(size_t pad)
{
    (void)pad;
    struct heap *heap = drained_heap();
    if (!heap)
        return 0;
    schedule_await_empty_spans();
    arenas_trim(heap);
    return purge_all(heap);
}

EXPORT struct mallinfo2 mallinfo2(void)
{
    struct heap *heap = drained_heap();
    if (!heap)
        return (struct mallinfo2){0};
    arenas_count_pending(heap);
    size_t used = heap_used_bytes(heap), held = max_size(heap_footprint_bytes(heap), used);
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
