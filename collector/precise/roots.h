/* The slots that a collection starts from: each thread's scoped locals and callback, the globals,
 * and for a young collection those of old objects that may refer to the nursery. */
#pragma once

#include "collector/precise/table.h"
#include "tracegc/precise.h"

struct precise_heap;

/* Each thread has its own, so that the barrier takes no lock. */
struct remembered {
    struct table slots; /* keyed by the slot's address */
    bool is_partial;    /* a slot was lost for want of memory: collect everything next */
};

struct roots {
    struct table globals;
    struct table
        newborn; /* keyed by value: old from the start, and made since the last collection */
    struct remembered remembered; /* by the last collection, and by threads that have detached */
    struct remembered kept;       /* by this collection, since their objects stay young */
};

void precise_remembered_init(struct remembered *remembered);
void precise_remembered_merge(struct remembered *into, const struct remembered *from);

void precise_roots_init(struct roots *roots);
void precise_roots_free(struct roots *roots);

/* The rest need the threads stopped. */

void precise_roots_visit(struct precise_heap *heap, struct tracegc_tracer *tracer);
/* Feeds the first worker what [old-young-noted] speaks of. */
void precise_roots_visit_old(struct precise_heap *heap);
bool precise_roots_remembered_is_partial(const struct precise_heap *heap);
size_t precise_roots_remembered_count(const struct precise_heap *heap);
bool precise_roots_remembers(const struct precise_heap *heap, const void *slot);

/* For any worker, and any slot whose object stays young. */
void precise_roots_keep_remembering(struct precise_heap *heap, void *slot);
void precise_roots_end_cycle(struct precise_heap *heap, bool all_old);
