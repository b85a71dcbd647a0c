/* What is known about a block beyond its slot: kept beside the heap, where it is never scanned.
 *
 * Sampled blocks are SLOT_NOTED and have an entry in a table. Under the check, each
 * slot has a word instead, which its owner overwrites without a lock and nobody need remove. */
#pragma once

#include "collector/heap/heap.h"
#include "inspect/sites.h"

/* Guards the table of samples. It is taken for every stop and fork, with the heap's locks. */
extern __attribute__((visibility("hidden"))) struct lock notes_lock;

enum { SAMPLE_WEIGHT_ONE = 1 << 10 };

struct sample {
    site_id site;
    uint64_t weight; /* how many blocks it stands for, times SAMPLE_WEIGHT_ONE */
};

static inline uint64_t sample_bytes(struct sample sample, const struct slot *slot)
{
    return sample.weight * slot->bytes / SAMPLE_WEIGHT_ONE;
}

/* The slot must be live, and the caller's own. */
void notes_add_sample(const struct slot *slot, struct sample sample);
/* Returns the sample that the slot had, with site 0 if none. */
struct sample notes_take_sample(const struct slot *slot);
/* Needs notes_lock. */
struct sample notes_sample(const struct slot *slot);

enum { NOTE_SLACK_BITS = 24, NOTE_FORK_BITS = 8 };

struct note {
    site_id site;
    uint32_t slack_bytes : NOTE_SLACK_BITS; /* the slot's bytes less those requested */
    uint32_t forks : NOTE_FORK_BITS; /* between the first process and the one that allocated */
};

/* What this process puts in a note's forks. */
extern __attribute__((visibility("hidden"))) uint8_t notes_forks;

/* The notes of a span's slots, or NULL when memory is exhausted. */
struct note *notes_attach(const struct heap *heap, struct span *span);

static inline struct note *notes_of_span(const struct span *span)
{
    return atomic_load_explicit(&span->notes, memory_order_acquire);
}

/* All zero for a block that has none. */
static inline struct note notes_of_slot(const struct slot *slot)
{
    const struct note *notes = notes_of_span(slot->span);
    return notes ? notes[slot_index(slot)] : (struct note){0};
}
