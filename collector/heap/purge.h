/* Giving free memory back to the system. Call these with no lock held.
 *
 * No thread of ours waits in the background, so memory goes back as it is freed, once more is
 * dirty than the program is likely to need. Each system call covers a few MiB, outside the lock. */
#pragma once

#include "collector/heap/heap.h"

/* After chunks were freed. */
void purge_excess(struct heap *heap);

/* After untouched chunks were taken: dirty ones that did not fit now add to the peak. */
void purge_after_growth(struct heap *heap);

/* Returns whether any memory went back. Address space goes back too. */
bool purge_all(struct heap *heap);

/* Whether unused address space counts against a limit. */
bool purge_address_space_is_limited(void);
