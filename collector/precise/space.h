/* A space: one mapping that fills with objects from its start, followed by their marks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct precise_heap;

/* All zero when nothing is mapped. */
struct space {
    char *start;
    size_t used_bytes;
    size_t touched_bytes; /* no page beyond is resident */
    size_t noted_bytes;   /* what the preloaded library was last told */
    size_t max_bytes;     /* the marks begin here */
    size_t mapping_bytes;
};

static inline bool precise_space_holds(const struct space *space, uintptr_t address)
{
    return address - (uintptr_t)space->start < space->used_bytes;
}

static inline unsigned char *precise_space_marks(const struct space *space)
{
    return (unsigned char *)space->start + space->max_bytes;
}

bool precise_space_map(const struct precise_heap *heap, struct space *space, size_t bytes);
void precise_space_unmap(const struct precise_heap *heap, struct space *space);
/* Lets go of a mapping that somebody else has taken over. */
void precise_space_forget(const struct precise_heap *heap, struct space *space);
void precise_space_note(const struct precise_heap *heap, struct space *space, size_t bytes);

/* Establishes [marks-clear] for a range of offsets that is coming into use. Doing so here, and not
 * after a collection, keeps that from costing anything for garbage. */
void precise_space_open(struct space *space, size_t from, size_t to);
/* Gives back the pages beyond `bytes`, which hold no objects. */
void precise_space_trim(struct space *space, size_t bytes);
