/* Finalizers. A collection that does not reach an object with one keeps the object anyway, and
 * moves the finalizer to the due list. Only the program runs that list, so no code of its own ever
 * runs inside an allocation. */
#pragma once

#include "collector/precise/table.h"
#include "tracegc/precise.h"

struct precise_heap;

struct finalizers {
    struct table waiting;
    struct table due;
    bool closing; /* the heap is being destroyed */
};

void precise_finalizers_init(struct finalizers *finalizers);
void precise_finalizers_free(struct finalizers *finalizers);

/* Visits the objects of either list, from entry `first` on. */
void precise_finalizers_visit(const struct table *list, struct tracegc_tracer *tracer,
                              size_t first);
/* Makes the finalizers of unreached objects due, and visits those objects. */
void precise_finalizers_rescue(struct precise_heap *heap, struct tracegc_tracer *tracer);
/* Runs them all, due or not, and accepts no more. Takes the heap's lock. */
void precise_finalizers_run_all(struct tracegc_heap *public);
