/* jemalloc's own interface, so that a program that links jemalloc allocates from our heap by these
 * calls too. It is the ABI of jemalloc 5, declared here because its header is no dependency of
 * ours.
 *
 * The program's jemalloc stays loaded behind us. It keeps the one thing that we cannot stand in
 * for: an arena with extent hooks, whose memory must come from where the program says. */
#pragma once

#include "base/bits.h"

/* The `flags` of a call. Bits 8 to 19 choose a thread cache, which is only a matter of speed. */
enum {
    MALLOCX_LOG_ALIGNMENT = 0x3f,
    MALLOCX_ZERO = 0x40,
    MALLOCX_ARENA_SHIFT = 20, /* the arena's index plus one, or 0 for any */
};

EXPORT void *mallocx(size_t bytes, int flags);
EXPORT void *rallocx(void *block, size_t bytes, int flags);
EXPORT size_t xallocx(void *block, size_t bytes, size_t extra, int flags);
EXPORT size_t sallocx(const void *block, int flags);
EXPORT size_t nallocx(size_t bytes, int flags);
EXPORT void dallocx(void *block, int flags);
EXPORT void sdallocx(void *block, size_t bytes, int flags);

EXPORT int mallctl(const char *name, void *old, size_t *old_bytes, void *new, size_t new_bytes);
EXPORT int mallctlnametomib(const char *name, size_t *mib, size_t *length);
EXPORT int mallctlbymib(const size_t *mib, size_t length, void *old, size_t *old_bytes, void *new,
                        size_t new_bytes);
EXPORT void malloc_stats_print(void (*write)(void *argument, const char *text), void *argument,
                               const char *options);

enum { JEMALLOC_ALL_ARENAS = 4096 /* as an index, and one more than any arena's */ };

/* From now on, calls that name this arena go to the program's jemalloc, or come to us again. */
void jemalloc_set_hooked(size_t arena, bool hooked);
