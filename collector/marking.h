/* The steps of marking, and the one owner of the marks: nothing else creates or destroys them.
 *
 * Once the world has failed, every step but marking_end() does nothing. So a caller lists its steps
 * without a test between them, and looks at the failure at the end. */
#pragma once

#include "collector/collector.h"

/* In a stop, in the clone, or after marking_hold(). A clone can fill in marks that are shared. */
enum marks_sharing { MARKS_PRIVATE, MARKS_SHARED };
void marking_begin(struct collector *collector, enum marks_sharing sharing);
void marking_end(struct collector *collector);

/* Holds the heap's layout, so that the program can run beside the marker. With a barrier, the world
 * reports its writes. False, with nothing changed, if that cannot be done. */
enum barrier { BARRIER_NONE, BARRIER_ON_WRITES };
bool marking_hold(struct collector *collector, enum barrier barrier);
void marking_release(struct collector *collector);

/* Turns white what is a block now. Whatever is allocated later has no mark, and so is kept. */
void marking_whiten(struct collector *collector);

/* In a stop or in the clone: finds the blocks that the program has protected, which must be read
 * with care, and makes the kept blocks grey. marking_add_roots() begins with this. */
void marking_survey(struct collector *collector);

/* In a stop or in the clone: makes the roots grey. */
void marking_add_roots(struct collector *collector, enum root_scope scope);
/* The same for one root, as a root_fn. */
void marking_add_root(void *collector, const struct root *root);

/* In the stop before a clone: saves the pointers that it would miss, as part of ROOTS_CLONED. */
void marking_save_uncloned(struct collector *collector);

/* Scans until nothing is grey. False if the time is up first, or the world has failed. */
bool marking_drain(struct collector *collector, unsigned threads, uint64_t budget_ns);

/* In a stop or in the clone, with nothing grey: makes [white-is-garbage] hold. With
 * collector->verify, it marks again from these roots to prove it. */
void marking_finish(struct collector *collector, enum root_scope scope);

/* After that, in the same stop: clears the weak links to white blocks, and marks again whatever a
 * finalizer is to see. Where nothing is reclaimed, it does neither. */
void marking_notify(struct collector *collector, unsigned threads);
