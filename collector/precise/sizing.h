/* How large the heap is, and so when it collects. Keeps [reserve-held].
 *
 * A space cannot grow under its objects, so to-space is mapped for the case that everything
 * survives, and the capacity is then set within that mapping. The capacity rises only once the
 * reserve for the next collection is mapped too: a heap that the system has refused more memory
 * can still collect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The limit of a heap without one. Sums and multiples of such sizes do not overflow. */
#define PRECISE_MAX_BYTES ((size_t)1 << 46)

struct precise_heap;

bool precise_sizing_init(struct precise_heap *heap);
void precise_sizing_free(struct precise_heap *heap);

/* The bytes of small objects that can be allocated without collecting. */
size_t precise_sizing_room(const struct precise_heap *heap);
/* Whether `more_bytes` of old or fixed objects would take the heap past its goal. */
bool precise_sizing_passes_goal(const struct precise_heap *heap, size_t more_bytes);
/* Whether the limit allows `more_bytes` of fixed objects. */
bool precise_sizing_allows_fixed(const struct precise_heap *heap, size_t more_bytes);

/* `wanted_bytes` is the size of the small object, if any, that the collection is for. */
void precise_sizing_before_full(struct precise_heap *heap, size_t wanted_bytes);
void precise_sizing_after_full(struct precise_heap *heap, size_t wanted_bytes);
/* Takes room from the small objects for fixed ones that have appeared. */
void precise_sizing_after_fixed(struct precise_heap *heap);
