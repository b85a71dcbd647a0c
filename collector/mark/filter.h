/* Finding the words that may point into the heap.
 *
 * A candidate may start at any byte, and carry any tag in its top 17 bits. Bytes 4 and 5 of every
 * heap address fit a pattern that text never has and other data seldom does, so a comparison of
 * bytes finds all of them at once. An aligned word that glibc has mangled is a candidate too. */
#pragma once

#include "base/arch.h"
#include "base/mangling.h"

#include <string.h>

enum { FILTER_STEP_BYTES = 32, FILTER_ADDRESS_BITS = 47 };

struct filter {
    uintptr_t base, bytes;
    struct mangling mangling;
    uint8_t mask5, pattern5, mangled_shift;
    uint16_t mangled_quarter;
    /* For each 16 bits of a word, a mask and what the masked bits would be in: bytes 4 and 5 of an
     * unaligned address, at an even and at an odd offset; and a mangled one. */
    struct filter_sign {
        uint64_t mask, pattern;
    } even, odd, mangled;
};

struct filter filter_for(struct range heap);

/* Visits each candidate in the bytes, as an untagged address, with its offset among them. */
void filter_each(const struct filter *filter, const void *bytes, size_t count,
                 void (*visit)(void *argument, uintptr_t address, size_t offset), void *argument);

/* Appends each candidate's offset into the heap to `found`, and returns the new end. There are at
 * most 9 for every 8 bytes, and 8 more entries may be scribbled on. The count is not 0. Whole steps
 * may be loaded, so the bytes up to the next must be readable. */
typedef uintptr_t *filter_scan_fn(const struct filter *filter, const uint8_t *bytes, size_t count,
                                  uintptr_t *found);

/* One bit for each byte of a step. */
struct filter_hits {
    uint64_t byte5;   /* where the byte fits as byte 5 of an address */
    uint64_t mangled; /* at the first byte of the word */
};

static ALWAYS_INLINE uint32_t filter_equal_bytes(uint64_t word, uint8_t mask, uint8_t pattern)
{
    const uint64_t ones = 0x0101010101010101, low = ones * 0x7f;
    uint64_t difference = (word & ones * mask) ^ ones * pattern;
    uint64_t equal = ~(((difference & low) + low) | difference | low);
    return (uint32_t)((equal >> 7) * 0x0102040810204080 >> 56);
}

static ALWAYS_INLINE struct filter_hits filter_step(const struct filter *filter,
                                                    const uint8_t *bytes)
{
    struct filter_hits hits = {0};
#pragma GCC unroll 4
    for (unsigned at = 0; at < FILTER_STEP_BYTES; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        uint16_t quarter = (uint16_t)(word >> filter->mangled_shift);
        hits.byte5 |= filter_equal_bytes(word, filter->mask5, filter->pattern5) << at;
        hits.mangled |= (uint32_t)(quarter == filter->mangled_quarter) << at;
    }
    return hits;
}

/* The untagged address whose byte 5 is here. It reads nothing beyond that byte. */
static ALWAYS_INLINE uintptr_t filter_address_ending_at(const uint8_t *byte5)
{
    uint32_t low;
    uint16_t high;
    memcpy(&low, byte5 - 5, sizeof low);
    memcpy(&high, byte5 - 1, sizeof high);
    return low | (uintptr_t)(high & 0x7fff) << 32;
}

static ALWAYS_INLINE uintptr_t filter_demangled_at(const struct filter *filter, const uint8_t *at)
{
    uintptr_t word;
    memcpy(&word, at, sizeof word);
    return mangling_undo(filter->mangling, word);
}

/* What filter_scan_fn does, for the bytes from `done` to `end` of what starts at `bytes`. */
static ALWAYS_INLINE uintptr_t *filter_scan_part(const struct filter *filter, const uint8_t *bytes,
                                                 size_t done, size_t end, uintptr_t *found)
{
    for (; done < end; done += FILTER_STEP_BYTES) {
        const uint8_t *step = bytes + done;
        struct filter_hits hits = filter_step(filter, step);
        uint64_t inside = ((uint64_t)1 << min_size(end - done, FILTER_STEP_BYTES)) - 1;
        /* No address ends in the first five bytes. */
        for (uint64_t at = hits.byte5 & inside & UINT64_MAX << (done ? 0 : 5); at; at &= at - 1) {
            *found = filter_address_ending_at(step + __builtin_ctzll(at)) - filter->base;
            found += *found < filter->bytes;
        }
        for (uint64_t at = hits.mangled & inside; UNLIKELY(at); at &= at - 1) {
            *found = filter_demangled_at(filter, step + __builtin_ctzll(at)) - filter->base;
            found += *found < filter->bytes;
        }
    }
    return found;
}

static ALWAYS_INLINE uintptr_t *filter_scan_portable(const struct filter *filter,
                                                     const uint8_t *bytes, size_t count,
                                                     uintptr_t *found)
{
    return filter_scan_part(filter, bytes, 0, count, found);
}

/* For [whole-words]. The bytes are whole granules. */
static ALWAYS_INLINE uintptr_t *filter_scan_words(const struct filter *filter, const uint8_t *bytes,
                                                  size_t count, uintptr_t *found)
{
    const uint8_t *end = bytes + count;
    do {
        uintptr_t pair[2];
        memcpy(pair, bytes, sizeof pair);
        *found = pair[0] - filter->base;
        found += pair[0] - filter->base < filter->bytes;
        *found = pair[1] - filter->base;
        found += pair[1] - filter->base < filter->bytes;
    } while ((bytes += 2 * sizeof(uintptr_t)) < end);
    return found;
}
