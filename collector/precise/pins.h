/* Pinned objects. A pin costs only a table entry unless a collection finds it in a from-space.
 * That space is then given up: the pages around its pinned objects become islands, the objects are
 * fixed for the rest of their lives, and the other pages go back to the system. So spaces never
 * have holes, and neither allocation nor copying pays for the possibility. */
#pragma once

#include "collector/precise/heap.h"

/* Those of one from-space, by rising address. */
struct pinned_objects {
    struct fixed_object *objects;
    size_t count;
};

void precise_pins_init(struct table *pins);

/* Plans the islands of a space. Whether or not memory suffices, the plan is afterwards either
 * abandoned or carried out by stranding the objects. */
bool precise_pins_gather(struct precise_heap *heap, const struct space *space,
                         struct pinned_objects *pinned);
void precise_pins_abandon(struct pinned_objects *pinned);
void precise_pins_strand(struct precise_heap *heap, const struct space *space,
                         struct pinned_objects *pinned);

/* Comes before any copying. */
void precise_pins_mark(struct precise_heap *heap);
/* Visits the pinned objects as roots. */
void precise_pins_visit(struct precise_heap *heap);
