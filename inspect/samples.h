/* Samples: the blocks that are given a stack outside a check. They are SLOT_SAMPLED, and have an
 * entry in a table beside the heap. `least_bytes` is the option sample=, and may change.
 *
 * A busy thread is sampled sparsely, and may allocate a thousand times what it loses. So once
 * cycles find garbage, a second and denser sampler takes over the sizes that the garbage has. */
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

/* Sizes are told apart by class, with one more for all the large ones. */
enum { SAMPLE_CLASS_COUNT = CLASS_COUNT + 1 };

static inline unsigned sample_class_of(size_t request_bytes)
{
    return request_bytes < LARGEST_SLOT_BYTES ? size_class_of(request_bytes) : CLASS_COUNT;
}

/* Asks for this mean interval in the classes that are marked, or with 0 for nothing special. */
void samples_focus(size_t mean_bytes, const bool classes[SAMPLE_CLASS_COUNT]);

/* How many bytes the calling thread may allocate before it must call samples_count(): -1 if even a
 * request for nothing is sampled. */
ptrdiff_t samples_interval(void);
/* The thread has allocated `counted_bytes` since it last called either of these. The first is for
 * a request, of the last `bytes` of them, before it is served. The second takes them into account
 * only if it returns true, which it does when the interval has to change. */
struct sample samples_count(size_t least_bytes, size_t counted_bytes, size_t bytes);
bool samples_reconsider(size_t least_bytes, size_t counted_bytes);

/* The slot must be live, and the caller's own. */
void samples_add(const struct slot *slot, struct sample sample);
struct sample samples_remove(const struct slot *slot);
/* After a large block grew where it is. */
void samples_grown(const struct slot *slot);
/* Needs inspect_lock. */
struct sample samples_get(const struct slot *slot);
