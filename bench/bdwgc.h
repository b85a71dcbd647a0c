/* Included ahead of a benchmark to build it on bdwgc, whose Debian build cannot be preloaded in
 * place of malloc. With BDWGC_IGNORE_FREE the collector does all the freeing. */
#pragma once

#include <pthread.h>
#include <stdlib.h>

#define GC_THREADS
#include <gc.h>

/* Without this call a single-threaded program marks on one core. */
__attribute__((constructor)) static void bdwgc_start(void)
{
    GC_INIT();
    GC_start_mark_threads();
}

#define malloc(size) GC_malloc(size)
#define calloc(count, size) GC_malloc((count) * (size))
#define realloc(block, size) GC_realloc(block, size)
#ifdef BDWGC_IGNORE_FREE
#define free(block) ((void)(block))
#else
#define free(block) GC_free(block)
#endif
