/* Samples: the blocks that are given a stack outside a check. They are SLOT_SAMPLED, and have an
 * entry in a table beside the heap. `least_bytes` is the option sample=. */
#pragma once

#include "inspect/sites.h"
#include "inspect/subject.h"

enum { SAMPLE_WEIGHT_ONE = 1 << 10 };

struct sample {
    site_id site;    /* 0 for a block that is no sample */
    uint64_t weight; /* how many blocks it stands for, times SAMPLE_WEIGHT_ONE */
};

static inline uint64_t sample_bytes(struct sample sample, const struct slot *slot)
{
    return sample.weight * slot->bytes / SAMPLE_WEIGHT_ONE;
}

/* The bytes until the calling thread's first sample. Like the rest it may return PTRDIFF_MAX for
 * none, or -1 if even a request for nothing is sampled. */
ptrdiff_t samples_first_interval(size_t least_bytes);
/* For a request that used up its interval, before it is served. Sets the next interval. */
struct sample samples_draw(size_t least_bytes, size_t bytes, ptrdiff_t *interval_bytes);
/* A shorter interval in place of the rest of one that has lasted long, or else 0. */
ptrdiff_t samples_reconsider(size_t least_bytes);

/* The slot must be live, and the caller's own. */
void samples_add(const struct slot *slot, struct sample sample);
struct sample samples_remove(const struct slot *slot);
/* After a large block grew where it is. */
void samples_grown(const struct slot *slot);
/* Needs inspect_lock. */
struct sample samples_get(const struct slot *slot);
