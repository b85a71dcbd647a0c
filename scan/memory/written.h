/* Which pages the program has written, from the kernel: asynchronous userfaultfd write protection
 * (Linux 6.7) clears a bit at the first write to a page, with no signal and no failing system call.
 *
 * [untracked-is-written] mremap(), MAP_FIXED and growth leave memory that is not tracked, and where
 * nothing would ever show as written. So every look first asks what is tracked. */
#pragma once

#include "scan/process.h"

bool written_track(struct world *world);
void written_each(struct world *world, root_fn *visit, void *argument);
void written_untrack(struct world *world);

/* The first listing of a tracked cycle shows each of its roots here. */
void written_note_root(struct process *process, const struct mapping *mapping,
                       const struct root *root);
