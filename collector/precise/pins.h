/* Pinned objects. A pin is two bits beside the object's block, and an entry in a list of the thread
 * that made it, so pinning and unpinning take no lock unless pins nest.
 *
 * A collection visits the pins before anything else and copies nothing meanwhile. So their objects
 * are kept where they lie while their neighbours move, and the holes around them are filled like
 * any others.
 *
 * [listed-once]  An object whose bits are not zero is in exactly one list. */
#pragma once

#include "collector/precise/table.h"
#include "tracegc/precise.h"

struct precise_heap;
struct pin_chunk;

/* Under the heap's lock. */
struct pins {
    struct pin_chunk *recent, *old;
    struct table nested; /* for each object with several pins, how many beyond the first */
};

void precise_pins_init(struct pins *pins);
void precise_pins_free(struct precise_heap *heap);
/* Takes over a thread's list. */
void precise_pins_adopt(struct pins *pins, struct pin_chunk **list);

/* The rest need the threads stopped. */

/* Visits the pinned objects that may be young, or all of them. Returns how many. */
size_t precise_pins_visit(struct precise_heap *heap, struct tracegc_tracer *tracer, bool all);
/* For when no object is young. */
void precise_pins_settle(struct pins *pins);
