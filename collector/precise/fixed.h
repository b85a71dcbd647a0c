/* Objects that are marked where they lie: large ones, and those that a collection found pinned.
 *
 * They live on islands, runs of pages that go back to the system with their last resident. They
 * count as old from the start, so only a full collection frees them. */
#pragma once

#include "collector/precise/table.h"
#include "tracegc/precise.h"

struct precise_heap;

struct island {
    char *start;
    size_t bytes;
    size_t residents;
};

struct fixed_object {
    struct table_link link; /* keyed by its address */
    tracegc_value value;
    size_t bytes;
    struct island *island;
    size_t next_gray; /* an index plus 1, or 0 */
    bool marked;
};

struct fixed_objects {
    struct table table;
    size_t settled;
    size_t bytes;      /* of all islands */
    size_t first_gray; /* of those marked and not yet traced: an index plus 1, or 0 */
};

void precise_fixed_init(struct fixed_objects *fixed);
void precise_fixed_free(struct precise_heap *heap);

/* Maps a large object, or returns NULL. */
void *precise_fixed_new(struct precise_heap *heap, uintptr_t tag, size_t bytes);
/* Adds a live object, for which the table has room. Its first resident brings in the island. */
void precise_fixed_adopt(struct precise_heap *heap, struct island *island, tracegc_value value,
                         size_t bytes);

void precise_fixed_bounds(const struct fixed_objects *fixed, uintptr_t *start, size_t *bytes);
/* Returns true if there is a fixed object at `address` that had not been marked. */
bool precise_fixed_mark(struct fixed_objects *fixed, uintptr_t address);
bool precise_fixed_is_unmarked(const struct fixed_objects *fixed, uintptr_t address);
/* Traces one marked object. Returns false if none was waiting. */
bool precise_fixed_trace_next(struct precise_heap *heap);
/* Traces the objects made since the last collection, whose first stores needed no barrier. */
void precise_fixed_trace_unsettled(struct precise_heap *heap);
/* Ends a collection. A full one frees the unmarked objects. */
void precise_fixed_settle(struct precise_heap *heap);
