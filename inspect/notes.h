/* Notes: under the check, a word beside each slot with its block's stack and requested size. The
 * block's owner overwrites it without a lock, and nobody need remove it. */
#pragma once

#include "collector/heap/cache.h"
#include "inspect/sites.h"
#include "inspect/subject.h"
#include "inspect/test_marks.h"

enum { NOTE_SLACK_BITS = 24, NOTE_FORK_BITS = 7 };

struct note {
    _Alignas(uint64_t) site_id site;
    uint32_t slack_bytes : NOTE_SLACK_BITS; /* the slot's bytes less those requested */
    uint32_t forks : NOTE_FORK_BITS;        /* inspect_forks of the process that allocated */
    uint32_t freed : 1;                     /* and the stack of that call is known */
};

static inline bool note_is_inherited(struct note note)
{
    return note.forks != inspect_forks % (1 << NOTE_FORK_BITS);
}

/* For a new block. */
void notes_add(const struct heap *heap, const struct slot *slot, site_id site, size_t bytes);

/* For one that was resized where it is. Zeroes what it gained or lost. */
void notes_resized(struct heap *heap, const struct slot *slot, size_t old_slot_bytes, site_id site,
                   size_t bytes);

/* The check's fast path: a zeroed block from the cache with its note, or NULL. It calls nothing
 * that could save the block's address in a frame. */
void *notes_pop(const struct heap *heap, struct cache *cache, site_id site, size_t bytes);

/* One for each slot, or NULL. */
static inline struct note *notes_of_span(const struct span *span)
{
    return atomic_load_explicit(&span->notes, memory_order_acquire);
}

/* All zero for a block that has none. */
struct note notes_of_slot(const struct slot *slot);

/* The test that was running when the block was allocated. */
test_id notes_test_of(const struct slot *slot);

/* For a block whose free took the slow path. Those that are single-use, large or among the first of
 * their site do, and with a heap profile all. */
void notes_freed(const struct slot *slot, site_id site);

/* Of the block that is or last was at an address. Each is 0 if unknown. */
struct past {
    site_id allocated, freed;
};

struct past notes_past(const struct heap *heap, uintptr_t address);
