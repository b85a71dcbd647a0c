/* Telling chance from a pointer, in random bytes.
 *
 * Six bytes decide whether a tagged word points into the heap, so compressed or encrypted data is
 * full of them: a block of B bytes points into G bytes of garbage B * G / 2^47 times. Once that
 * passes 1, lost blocks keep each other, and the more are kept, the more targets there are.
 *
 * So a match is dropped if all of this holds: it has a tag; it is nearly alone in its 4 KiB; the
 * bytes on both sides are random; it is not near either end of its own block; and it points deep
 * into its target, or else at a long list and not quite at its start or not from an aligned word.
 */
#pragma once

#include "collector/mark/marker.h"

enum { NOISE_LEAST_BYTES = WORLD_CONTEXT_BYTES };

/* How many candidates in a slice are more than chance, for a heap of this extent. */
static inline size_t noise_company(const struct filter *filter)
{
    return 4 + (filter->bytes >> 32);
}

/* The candidates from `found` to `end` came from these bytes, which lie at `address`, or at 0 if
 * they are no memory of the program's. Drops those that are chance, and returns the new end. */
uintptr_t *noise_sift(const struct marker *marker, uintptr_t address, const uint8_t *bytes,
                      size_t count, uintptr_t *found, uintptr_t *end);

/* The same for what one scan has found, at no cost where it cannot apply. */
static ALWAYS_INLINE uintptr_t *noise_sift_if_due(const struct marker *marker, uintptr_t address,
                                                  const uint8_t *bytes, size_t count,
                                                  uintptr_t *found, uintptr_t *end)
{
    bool due = count >= NOISE_LEAST_BYTES &&
               (size_t)(end - found) - 1 < noise_company(&marker->filter) - 1;
    return UNLIKELY(due) ? noise_sift(marker, address, bytes, count, found, end) : end;
}

/* True of every word that noise_sift() may drop, and of none far from random bytes. For the
 * verifier. */
bool noise_may_surround(const uint8_t *bytes, size_t count, size_t offset);
