/* Finalizers. A collection that does not reach an object with one keeps the object anyway, and
 * moves the finalizer to the due list. Only the program runs that list, so no code of its own ever
 * runs inside an allocation. */
#pragma once

#include "collector/precise/table.h"

struct precise_heap;

struct finalizers {
    struct table waiting;
    size_t settled;
    struct table due; /* their objects have survived a collection, and so are old */
    bool closing;     /* the heap is being destroyed */
};

void precise_finalizers_init(struct finalizers *finalizers);
void precise_finalizers_free(struct finalizers *finalizers);

void precise_finalizers_visit_due(struct precise_heap *heap);
/* For the verifier: a collection may yet bring these objects back. */
void precise_finalizers_visit_waiting(struct precise_heap *heap);
/* Makes the finalizers of unreached objects due, and visits those objects. */
void precise_finalizers_rescue(struct precise_heap *heap);
/* Runs them all, due or not, and accepts no more. */
void precise_finalizers_run_all(struct precise_heap *heap);
