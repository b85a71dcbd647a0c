/* A subject is a program that plays the one scene that its first argument names. */
#pragma once

#include "tests/cases/case.h"

#include <tracegc/tracegc.h>

struct scene {
    const char *name;
    void (*play)(void);
};

#define SCENE(function) \
    { \
#function, function \
    }

/* The second argument, for the scenes that take one. */
static size_t scene_bytes;

static inline int play_scene(const struct scene *scenes, int count, char **arguments)
{
    scene_bytes = arguments[1] && arguments[2] ? strtoul(arguments[2], NULL, 10) : 0;
    for (int i = 0; arguments[1] && i < count; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    fail("no such scene");
}

static inline struct tracegc_stats statistics(void)
{
    struct tracegc_stats stats;
    tracegc_get_stats(&stats, sizeof stats);
    return stats;
}

/* Turns a pointer into one that no collector can see, and back. */
NOINLINE static void *flip(void *pointer)
{
    return opaque((void *)~(uintptr_t)pointer);
}

/* A cycle that meets no stale copy of a pointer on this stack. */
static inline void collect_cleanly(void)
{
    scrub();
    tracegc_collect();
}
