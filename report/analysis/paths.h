/* The shortest ways from the holders to a set of blocks. */
#pragma once

#include "report/snapshot/graph.h"

/* A long path keeps this many steps from each end. */
enum { PATH_END_STEPS = 8 };

struct step {
    uint64_t offset; /* of the pointer, within the holder or the block before */
    uint64_t address;
    uint64_t bytes;
    const struct stack *stack;
    const char *class_name; /* or null */
};

struct path {
    const struct holder *holder;
    struct amount reached; /* the chosen blocks to which no holder of its strength is nearer */
    uint64_t length;       /* in blocks */
    size_t step_count;     /* if less than `length`, the gap is in the middle */
    struct step steps[2 * PATH_END_STEPS];
    uint32_t nearest;
};

struct paths {
    struct amount chosen;
    struct amount unreachable; /* of the chosen */
    size_t holder_count;
    ARRAY(struct path) found; /* to the most memory first, and then the shortest */
};

/* Marks the blocks whose allocation stack has the function. A C++ name may leave out its
 * parameters and qualifiers. The caller frees the result. */
bool *paths_choose_by_function(const struct graph *graph, const char *function);

/* The graph must have its offsets. The caller frees `found.items`. */
void paths_find(struct paths *paths, const struct graph *graph, const bool *chosen, size_t limit);
