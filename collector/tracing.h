/* The steps that the three marking methods share, and the methods themselves.
 *
 * A method leaves collector->marks ready for the sweep, or sets the world's failure. It returns
 * false, having changed nothing, if the system does not offer what it needs. */
#pragma once

#include "collector/cycle.h"

#define TRACING_NO_MEMORY "no memory is left for the marks"

typedef ARRAY_OF(uintptr_t) pointer_list;

bool tracing_in_a_stop(struct collector *collector, struct cycle_plan plan);
bool tracing_incrementally(struct collector *collector, struct cycle_plan plan);
bool tracing_in_a_snapshot(struct collector *collector, struct cycle_plan plan);

/* In a stop or in the clone, with collector->marks created: whitens, then marks all that the roots
 * reach. The `outside` pointers, which may be NULL, count as roots too. */
void tracing_mark_frozen(struct collector *collector, enum root_scope scope, unsigned threads,
                         const pointer_list *outside);

/* A root_fn whose argument is the collector. */
void tracing_add_root(void *collector, const struct root *root);
void tracing_add_kept_blocks(struct collector *collector);

/* In a stop or in the clone, once marking is complete. Does nothing unless collector->verify. */
void tracing_verify(struct collector *collector, enum root_scope scope,
                    const pointer_list *outside);
