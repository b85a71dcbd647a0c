/* libgc's interface, served from our heap. docs/libgc.md says what is served and what differs.
 *
 * Programs bring their own declarations, so the functions here have no prototypes. This header has
 * what the files of this folder share. */
#pragma once

#include "collector/collector.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Another name for a function of the same file. Its callers may pass more arguments, as the
 * debugging forms do. */
#define ALSO(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)

enum { GC_SUCCESS, GC_DUPLICATE, GC_NO_MEMORY, GC_UNIMPLEMENTED, GC_NOT_FOUND };

/* NULL until gc_start() has run. */
extern __attribute__((visibility("hidden"))) struct collector *_Atomic gc_started;
struct collector *gc_start(void);

static inline struct collector *gc_collector(void)
{
    return LIKELY(gc_started) ? gc_started : gc_start();
}

/* The block from this interface that the address points into. */
static inline bool gc_find_block(const void *address, struct slot *slot)
{
    return heap_resolve(gc_collector()->heap, (uintptr_t)address, slot) && slot_is_block(slot) &&
           slot->span->type != TYPE_MALLOC;
}

/* A program may have its own copy of each of these, so they are reached through the loader. */
extern EXPORT int GC_all_interior_pointers, GC_dont_gc, GC_finalize_on_demand;
extern EXPORT size_t GC_gc_no, GC_free_space_divisor;
extern EXPORT char *GC_stackbottom;
extern EXPORT void *(*GC_oom_fn)(size_t bytes);
extern EXPORT void (*GC_finalizer_notifier)(void);

/* Through the program's hook. The format takes one word. */
void gc_warn(const char *format, size_t word);
