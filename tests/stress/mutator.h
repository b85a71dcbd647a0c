/* A mutator: a forest, and a succession of threads that change it at random. */
#pragma once

#include "tests/stress/model.h"

enum { MOST_MUTATORS = 64 };

enum area {
    AREA_GLOBAL,
    AREA_LARGE, /* large enough for its writes to be tracked */
    AREA_MOVING,
    AREA_SHARED,
    AREA_PROTECTED,
    /* These last as long as one thread. */
    AREA_STACK,
    AREA_THREAD_LOCAL,
    AREA_PLUGIN,
    AREA_COUNT,
};

struct mutator {
    uint64_t seed, steps;
    const char *plugin_path;
    int pipe[2];
    char *volatile in_transit;
    uintptr_t globals[2 * NODE_CELLS];
    struct node areas[AREA_COUNT];
};

/* Set this, and each mutator_run() returns soon. */
extern _Atomic bool mutators_must_end;

/* Before any thread starts. */
void mutators_prepare(void);
/* A thread's body, whose argument is a mutator with a seed and a plugin. It ends by forgetting its
 * whole forest. */
void *mutator_run(void *mutator);
/* Forgets the trees that were on their way between mutators. */
void mutators_finish(void);
