/* Notes: under the check, a word beside each slot with its block's stack and requested size. The
 * block's owner overwrites it without a lock, and nobody need remove it. */
#pragma once

#include "collector/heap/cache.h"
#include "inspect/sites.h"
#include "inspect/subject.h"

enum { NOTE_SLACK_BITS = 24, NOTE_FORK_BITS = 8 };

struct note {
    site_id site;
    uint32_t slack_bytes : NOTE_SLACK_BITS; /* the slot's bytes less those requested */
    uint32_t forks : NOTE_FORK_BITS;        /* inspect_forks of the process that allocated */
};

/* For a new block. */
void notes_add(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes);

/* For one that was resized where it is. Zeroes what it gained or lost. */
void notes_resized(struct heap *heap, const struct slot *slot, size_t old_slot_bytes, site_id site,
                   size_t bytes);

/* The check's fast path: a zeroed block from the cache with its note, or NULL. It calls nothing
 * that could save the block's address in a frame. */
void *notes_pop(const struct heap *heap, struct cache *cache, site_id site, size_t bytes);

/* All zero for a block that has none. */
struct note notes_of_slot(const struct slot *slot);
