/* What the programs for libgc share. Each scene must pass on libgc itself too, which is what makes
 * it a test of the interface. */
#pragma once

#include "tests/preload/subject.h"

#include <stdatomic.h>
#include <stdbool.h>

#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

/* A stale word may keep a few blocks, on either collector. */
enum { MANY = 1000, MOST = MANY * 9 / 10 };

static _Atomic int finalized;

static inline void count_finalizer(void *block, void *data)
{
    (void)block, (void)data;
    finalized++;
}

static inline void *counted_block(void)
{
    void *block = GC_malloc(32);
    GC_register_finalizer(block, count_finalizer, NULL, NULL, NULL);
    return block;
}

static inline int finalized_by_a_cycle(void)
{
    scrub();
    GC_gcollect();
    return atomic_exchange(&finalized, 0);
}

static inline void make_garbage(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 64)
        memset(opaque(done % 128 ? GC_malloc(48) : GC_malloc_atomic(48)), 0x5a, 48);
}

static inline void spin(int steps)
{
    for (volatile int step = 0; step < steps; step++)
        continue;
}

/* With no argument it lists the scenes. */
static inline int play_or_list(const struct scene *scenes, int count, char **arguments)
{
    GC_set_handle_fork(1);
    GC_INIT();
    if (arguments[1])
        return play_scene(scenes, count, arguments);
    for (int i = 0; i < count; i++)
        puts(scenes[i].name);
    return 0;
}
