/* The allocator's slow paths call these, to give a stack to some blocks. */
#pragma once

#include "inspect/notes.h"

/* The bytes until the calling thread's first sample. Like the rest it may return PTRDIFF_MAX for
 * none, or -1 if even a request for nothing is sampled. */
ptrdiff_t sampling_first_interval(void);

/* For a request that used up its interval, before it is served. Sets the next interval. */
struct sample sampling_take(size_t bytes, ptrdiff_t *interval_bytes);
void sampling_attach(void *block, struct sample sample);

/* A shorter interval in place of the rest of one that has lasted long, or else 0. */
ptrdiff_t sampling_reconsider(void);

/* After a large block grew where it is. */
void sampling_grown(const struct slot *slot);

static inline void sampling_forget(const struct slot *slot)
{
    if (UNLIKELY(state_load(slot->state) & SLOT_NOTED))
        notes_take_sample(slot);
}
