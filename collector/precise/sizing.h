/* How large the heap is, and so when it collects. Everything here needs the heap's lock.
 *
 * The goal counts the bytes of objects and what they hold outside the heap. The limit counts the
 * bytes of objects, twice if they will be copied, and with TRACEGC_IN_PLACE also the blocks that
 * they are spread over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The limit of a heap without one. Sums and multiples of such sizes do not overflow. */
#define PRECISE_MAX_BYTES ((size_t)1 << 46)

struct precise_heap;

struct sizing {
    size_t goal_bytes;       /* old objects may total this before the next full collection */
    size_t young_goal_bytes; /* the nursery's small objects this before the next young one */
    size_t root_bytes;       /* of the slots outside objects that the last collection visited */
    size_t external_bytes;
    size_t new_external_bytes; /* the part that was added since the last collection */
    size_t promoted_bytes;     /* by the last young collection */
    size_t quota_bytes;        /* the blocks in use may total this during a collection */
    size_t unnoted_bytes;      /* allocated since the preloaded library was last told the totals */
};

/* Sets the goals for what is in use now. */
void precise_sizing_plan(struct precise_heap *heap, bool full);
/* Gives back the free memory that will not be needed before the next collection. */
void precise_sizing_trim(struct precise_heap *heap, size_t young_large_bytes);
void precise_sizing_trim_to_limit(struct precise_heap *heap);

/* Returns a free block that the caller should fault in, or NULL. Page faults can take longer than
 * copying, so threads take those of the next young collection as they fill the nursery. */
char *precise_sizing_block_to_warm(struct precise_heap *heap);

/* The bytes of movable objects that can be allocated without collecting. */
size_t precise_sizing_room(const struct precise_heap *heap);
/* The bytes of objects that the limit still allows. */
size_t precise_sizing_limit_room(const struct precise_heap *heap, bool movable);
/* Whether `more_bytes` of old objects would take the heap past its goal. */
bool precise_sizing_passes_goal(const struct precise_heap *heap, size_t more_bytes);

/* The bytes of free blocks that may be taken now. */
size_t precise_sizing_block_room(const struct precise_heap *heap);
/* How many more blocks the goal will need. */
size_t precise_sizing_wanted_blocks(const struct precise_heap *heap);
/* Sets the quota for a collection that must empty `moving_bytes` of blocks. Returns how many bytes
 * of objects it may copy besides. */
size_t precise_sizing_set_quota(struct precise_heap *heap, size_t moving_bytes);
