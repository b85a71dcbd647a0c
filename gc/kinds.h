/* libgc's kinds of objects, as our types. A descriptor says where an object has pointers. */
#pragma once

#include "gc/interface.h"

enum { KIND_ATOMIC, KIND_NORMAL, KIND_UNCOLLECTABLE, KIND_ATOMIC_UNCOLLECTABLE, MOST_KINDS = 28 };

struct kind {
    uint8_t type;
    bool is_kept;
};

/* At the end of a block of `kinds_explicit`. */
struct layout {
    size_t descriptor;
    size_t element_bytes; /* the descriptor is for each element; 0 if it is for the whole */
};

extern __attribute__((visibility("hidden"))) struct kind kinds[MOST_KINDS], kinds_explicit;

void kinds_start(struct heap *heap);

/* Ends the process if the program has made no such kind. */
struct kind kinds_at(int number);
