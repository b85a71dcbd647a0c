/* The ways of running the precise heap that the benchmarks compare. With -DBASELINE they compile
 * against the first release, which only copies, on one thread. */
#pragma once

#include <string.h>

#include <tracegc/precise.h>

#define MODES_USAGE "in-place|copying[+nursery]"

#ifdef BASELINE
#define tracegc_thread_attach(heap, visit_roots, data) (heap)
#define tracegc_thread_detach(heap) (void)(heap)
#define tracegc_step_out(heap) (void)(heap)
#endif

/* The nursery is used only if `name` asks for one. Returns NULL for an unknown name. */
static inline struct tracegc_heap *modes_open(const struct tracegc_model *model, const char *name,
                                              struct tracegc_heap_options options, unsigned workers)
{
    size_t length = strcspn(name, "+");
    bool copying = length == strlen("copying") && !strncmp(name, "copying", length);
    bool in_place = length == strlen("in-place") && !strncmp(name, "in-place", length);
    if (!name[length])
        options.nursery_bytes = 0;
    else if (strcmp(name + length, "+nursery") != 0)
        return NULL;
#ifdef BASELINE
    in_place = false;
    copying = copying && workers <= 1;
#else
    options.mode = copying ? TRACEGC_COPYING : TRACEGC_IN_PLACE;
    options.workers = workers;
#endif
    return copying || in_place ? tracegc_heap_create(model, &options) : NULL;
}
