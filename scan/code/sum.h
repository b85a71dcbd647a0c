/* A value, as a sum over what a frame's registers and stack slots hold when a walk begins, and over
 * products of two of those. A sum with no terms is a plain number. Arithmetic wraps. */
#pragma once

#include "base/bits.h"

enum { SUM_MOST_TERMS = 4 };

/* A register, or the slot at an offset from one. */
struct place {
    int32_t offset;
    uint8_t reg;
    bool is_slot;
    bool is_narrow; /* only its low 32 bits count */
    bool exists;
};

struct sum {
    uint32_t count, is_unknown;
    uint64_t constant;
    struct term {
        struct place place, times; /* the second need not exist */
        uint64_t factor;
    } terms[SUM_MOST_TERMS];
};

#define SUM_UNKNOWN ((struct sum){.is_unknown = true})

static inline struct sum sum_of_number(uint64_t number)
{
    return (struct sum){.constant = number};
}

static inline struct sum sum_of_place(struct place place)
{
    place.exists = true;
    return (struct sum){.count = 1, .terms = {{.place = place, .factor = 1}}};
}

static inline bool sum_is_number(const struct sum *sum)
{
    return !sum->count && !sum->is_unknown;
}

/* Whether it is one place plus a constant. */
static inline bool sum_is_simple(const struct sum *sum)
{
    return sum->count == 1 && sum->terms[0].factor == 1 && !sum->terms[0].times.exists;
}

static inline bool place_is(struct place a, struct place b)
{
    return a.offset == b.offset && a.reg == b.reg && a.is_slot == b.is_slot;
}

/* a + factor * b */
struct sum sum_add(struct sum a, uint64_t factor, const struct sum *b);

struct sum sum_multiply(const struct sum *a, const struct sum *b);

/* The low bytes, extended. Of terms, only 32 bits can be taken, and their sum must not overflow. */
struct sum sum_extend(struct sum sum, size_t bytes, bool is_signed);

/* sum & mask. Terms pass a mask that only rounds down, which leaves an address near enough. */
struct sum sum_mask(struct sum sum, uint64_t mask);
