/* A test program is a table of scenes. Its first argument names the one to play. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define SCENE(name) \
    { \
#name, name \
    }

struct scene {
    const char *name;
    void (*play)(void);
};

static char **scene_arguments;

/* Keeps the compiler from removing an allocation, or a store to the memory. */
static inline void *use(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

static inline void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "failed: %s\n", what);
        abort();
    }
}

static inline int play(char **arguments, const struct scene *scenes)
{
    while (scenes->name && strcmp(scenes->name, arguments[1]) != 0)
        scenes++;
    require(scenes->name != NULL, "a scene of that name");
    scene_arguments = arguments + 2;
    scenes->play();
    return 0;
}
