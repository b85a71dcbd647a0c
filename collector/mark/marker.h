/* The marker: from the roots, it turns every white block that can be reached grey, then black.
 *
 * [no-black-to-white] Between steps, a black block points to no white one, unless the program has
 * written to it since. Marks are plain stores: two threads that race for a block both scan it.
 * Whatever goes wrong is the world's failure. One thread drives the marker. */
#pragma once

#include "collector/mark/filter.h"
#include "collector/mark/marks.h"
#include "collector/mark/pool.h"

enum { MOST_MARKING_THREADS = 16 };

struct marker {
    struct marks *marks;
    struct world *world;
    struct filter filter;
    enum arch_vectors vectors; /* marker_begin() sets it from the CPU */
    uint64_t deadline_ns;      /* of the drain under way */
    _Atomic size_t scanned_bytes;
    _Atomic unsigned next_worker;
    /* [0] is the driver's and the last is the assistant's. Each is mapped when first needed. */
    struct worker *workers[MOST_MARKING_THREADS + 1];
    struct pool pool;

    /* Needed only if the heap has other types than scanned ones. */
    const struct span *spans;
    void (*trace)(void *argument, struct range block, struct tracegc_marker *);
    void *trace_argument;
};

/* The marker is all zero, or ended. False when memory is exhausted. */
bool marker_begin(struct marker *marker, struct marks *marks, struct world *world);
void marker_end(struct marker *marker);

/* These make work, and read none of the program's memory. */
void marker_add_root(struct marker *marker, const struct root *root);
void marker_add_pointer(struct marker *marker, uintptr_t address);
void marker_add_traced(struct marker *marker, struct range block);
/* The parts of blocks that are not white in this range, under [layout-held]. */
void marker_add_written(struct marker *marker, struct heap *heap, struct range range);

/* For whoever traces a block: one marking thread, and how to give it a pointer or a root. */
struct tracegc_marker *marker_of_driver(struct marker *marker);
void marker_visit(struct tracegc_marker *thread, uintptr_t address);
void marker_visit_range(struct tracegc_marker *thread, struct range range);

/* Marks on up to this many threads. False if work is left at the deadline, or after a failure. */
bool marker_drain(struct marker *marker, unsigned threads, uint64_t deadline_ns);

/* Scans about this many bytes and leaves all grey memory in the pool. False if there was none. */
bool marker_step(struct marker *marker, size_t budget_bytes);

/* The same from a thread of the program, one at a time, beside a drain. It never calls the world.
 */
bool marker_assist(struct marker *marker, size_t budget_bytes);
