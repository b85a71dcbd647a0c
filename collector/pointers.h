/* The words of a block or a root that point into blocks, found as the marker finds them. */
#pragma once

#include "collector/collector.h"

/* The word at `address` points into `target`. A word may be visited twice. */
typedef void pointer_fn(void *argument, uintptr_t address, const struct slot *target);

/* The first includes free slots, which a snapshot's reader ignores: to look at each target's state
 * would miss the cache. The others go by collector->marks. */
enum pointer_targets { POINTERS_TO_ANY, POINTERS_TO_WHITE, POINTERS_TO_MARKED };

struct pointer_finder {
    struct collector *collector;
    enum pointer_targets targets;
    struct filter filter;
    void *buffer;
    /* Of the search under way. */
    pointer_fn *visit;
    void *argument;
    uintptr_t origin;
    struct range searched; /* last, which the next bytes may overlap */
};

/* False if the world has failed, as it does when memory is exhausted. */
bool pointers_begin(struct pointer_finder *finder, struct collector *collector,
                    enum pointer_targets targets);
void pointers_end(struct pointer_finder *finder);

/* Needs collector->marks, which say how the block can be read. */
void pointers_in_block(struct pointer_finder *finder, struct range block, pointer_fn *visit,
                       void *argument);
void pointers_in_root(struct pointer_finder *finder, const struct root *root, pointer_fn *visit,
                      void *argument);
