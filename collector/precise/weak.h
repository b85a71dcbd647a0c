/* The weak slots and ephemerons that the current collection has met. Both lists are empty between
 * collections. If memory is too short to list one, its slots are strong for this collection.
 *
 * A key that has not been reached is marked as awaited, and reaching it wakes its ephemerons. So a
 * chain of ephemerons takes linear time, in whatever order it is met. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

struct weak_slots {
    struct table slots;
    struct table ephemerons;
    size_t first_awake; /* of those whose values are due a visit: an index plus 1, or 0 */
};

void precise_weak_init(struct weak_slots *weak);
void precise_weak_free(struct weak_slots *weak);

/* Call once, when the object at `key` is first reached. */
void precise_weak_wake(struct weak_slots *weak, uintptr_t key);
/* Visits the value of one ephemeron whose key is alive. Returns false if none was waiting. */
bool precise_weak_visit_next(struct precise_heap *heap);

/* These clear what has not been reached, update the rest, and empty their list. */
void precise_weak_clear_slots(struct precise_heap *heap);
void precise_weak_clear_ephemerons(struct precise_heap *heap);
