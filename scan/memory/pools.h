/* Pools: large shared memory, such as a database's cache, which is read ahead of the stop.
 *
 * [pool-is-covered] While the program runs, whatever in a pool looks like a pointer is copied. To
 * change a page after that, the program must have it in its own page tables. So the stop needs only
 * those copies and those pages, unless something may have taken a page out of the tables again:
 * madvise(), mapping the pool anew, or swapping. Then the stop reads all of it. */
#pragma once

#include "scan/memory/memory.h"

/* For the wrappers, before any madvise() and before writable memory is mapped as shared. The second
 * returns whether that is a pool. */
void pools_disturb(struct range range);
bool pools_before_mapping(size_t bytes);

/* Before a stop. It does its work once in a cycle, and returns how many bytes it read. */
size_t pools_read_ahead(struct memory *memory);
void pools_forget(void);

/* In a stop: whether [pool-is-covered] holds for the mapping, and if so its copies. */
bool pools_cover(const struct memory *memory, const struct mapping *mapping);
void pools_visit_copies(const struct memory *memory, const struct mapping *mapping, root_fn *visit,
                        void *argument);

/* Whether the mapping is large enough to be one. */
bool pools_admit(const struct mapping *mapping);
