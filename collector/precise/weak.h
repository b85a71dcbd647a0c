/* The weak slots and ephemerons that the current collection has met. Both lists are empty between
 * collections. If memory is too short to list one, its slots are strong for this collection.
 *
 * Workers only list them. Whenever tracing comes to rest, a key that has not been reached is marked
 * as awaited, and reaching it wakes its ephemerons. So a chain of ephemerons takes linear time, in
 * whatever order it is met. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

/* Under the team's lock. */
struct weak_slots {
    struct table slots;
    struct table ephemerons;
    size_t judged;      /* the keys of this many have been looked at */
    size_t first_awake; /* of those whose values are due a visit: an index plus 1, or 0 */
};

void precise_weak_init(struct weak_slots *weak);
void precise_weak_free(struct weak_slots *weak);

/* The rest are for when tracing has come to rest. */

/* Feeds the first worker the values whose keys are alive. Returns false if there were none. */
bool precise_weak_visit_awake(struct precise_heap *heap);
/* These clear what has not been reached, update the rest, and empty their list. */
void precise_weak_clear_slots(struct precise_heap *heap);
void precise_weak_clear_ephemerons(struct precise_heap *heap);
