/* What happens to memory that objects have left.
 *
 * Normally it is reused untouched. Under the preloaded library it is wiped first, or dead objects
 * would keep their malloc blocks. Under TRACEGC_DEBUG_PROTECT or Valgrind a freed block stays out
 * of use for many collections, so that a stale reference cannot become valid again by chance. */
#pragma once

#include "collector/precise/blocks.h"

struct precise_heap;

struct quarantine {
    bool enabled;
    bool protects;
    bool poisons;
    struct block *oldest, *newest;
};

void precise_quarantine_init(struct quarantine *quarantine, unsigned debug_flags);
void precise_quarantine_free(struct quarantine *quarantine);

/* For a block of small objects of which some were kept. */
void precise_quarantine_wipe_holes(const struct quarantine *quarantine, const struct block *block);
/* Frees the blocks that were taken with `first`, now or in time. */
void precise_quarantine_release(struct precise_heap *heap, struct block *first);
/* Frees those whose time has come. */
void precise_quarantine_expire(struct precise_heap *heap);
