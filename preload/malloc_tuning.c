/* glibc's functions for looking into the allocator and adjusting it. */
#include "collector/collector.h"
#include "collector/heap/arena.h"
#include "collector/heap/purge.h"
#include "runtime/allocate.h"
#include "runtime/runtime.h"
#include "runtime/schedule.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>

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

/* Both reports have glibc's form, with the heap as its one arena. Its size stands in for its peak.
 */
EXPORT void malloc_stats(void)
{
    struct mallinfo2 heap = mallinfo2();
    static const char *const headings[] = {"Arena 0", "Total (incl. mmap)"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        (void)fprintf(stderr, "%s:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n",
                      headings[i], heap.arena, heap.uordblks);
    (void)fprintf(stderr, "max mmap regions = %10d\nmax mmap bytes   = %10d\n", 0, 0);
}

static void put_totals(FILE *stream, const struct mallinfo2 *heap, const char *mappings)
{
    (void)fprintf(stream,
                  "<total type=\"fast\" count=\"0\" size=\"0\"/>\n"
                  "<total type=\"rest\" count=\"%d\" size=\"%zu\"/>\n%s"
                  "<system type=\"current\" size=\"%zu\"/>\n"
                  "<system type=\"max\" size=\"%zu\"/>\n"
                  "<aspace type=\"total\" size=\"%zu\"/>\n"
                  "<aspace type=\"mprotect\" size=\"%zu\"/>\n",
                  heap->fordblks > 0, heap->fordblks, mappings, heap->arena, heap->arena,
                  heap->arena, heap->arena);
}

EXPORT int malloc_info(int options, FILE *stream)
{
    if (options)
        return EINVAL;
    struct mallinfo2 heap = mallinfo2();
    (void)fputs("<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n</sizes>\n", stream);
    put_totals(stream, &heap, "");
    (void)fputs("</heap>\n", stream);
    put_totals(stream, &heap, "<total type=\"mmap\" count=\"0\" size=\"0\"/>\n");
    (void)fputs("</malloc>\n", stream);
    return 0;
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
