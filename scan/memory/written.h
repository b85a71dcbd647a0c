/* Which pages the program has written, from the kernel: asynchronous userfaultfd write protection
 * (Linux 6.7) clears a bit at the first write to a page, with no signal and no failing system call.
 *
 * [untracked-is-written] mremap(), MAP_FIXED and growth leave memory that is not tracked, and where
 * nothing would ever show as written. So every look first asks what is tracked. */
#pragma once

#include "scan/memory/memory.h"

/* Needs a pagemap that can be scanned. */
bool written_track(struct memory *memory);
/* As the world's each_written(), but in a stop it leaves the roots to written_trim_root(). */
void written_each(struct memory *memory, root_fn *visit, void *argument);
void written_untrack(struct memory *memory);

/* The first listing of a tracked cycle shows each of its roots here. */
void written_enrol_root(struct memory *memory, const struct mapping *mapping,
                        const struct root *root);

/* In a stop: passes on a root, less the tracked pages that were not written. */
void written_trim_root(struct memory *memory, const struct root *root, root_fn *visit,
                       void *argument);
