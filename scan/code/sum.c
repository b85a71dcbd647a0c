#include "scan/code/sum.h"

#include "scan/code/decode.h"

static bool are_alike(const struct term *a, const struct term *b)
{
    if (!a->times.exists || !b->times.exists)
        return a->times.exists == b->times.exists && place_is(a->place, b->place);
    return (place_is(a->place, b->place) && place_is(a->times, b->times)) ||
           (place_is(a->place, b->times) && place_is(a->times, b->place));
}

/* False if there is no room. */
static bool add_term(struct sum *sum, uint64_t factor, const struct term *term)
{
    size_t at = 0;
    while (at < sum->count && !are_alike(&sum->terms[at], term))
        at++;
    if (at == SUM_MOST_TERMS)
        return !factor;
    if (at == sum->count)
        sum->terms[sum->count++] = (struct term){term->place, term->times, 0};
    if (!(sum->terms[at].factor += factor * term->factor)) {
        sum->terms[at] = sum->terms[--sum->count];
        sum->terms[sum->count] = (struct term){0};
    }
    return true;
}

struct sum sum_add(struct sum a, uint64_t factor, const struct sum *b)
{
    if (a.is_unknown || b->is_unknown)
        return SUM_UNKNOWN;
    a.constant += factor * b->constant;
    for (const struct term *term = b->terms; term < b->terms + b->count; term++)
        if (!add_term(&a, factor, term))
            return SUM_UNKNOWN;
    return a;
}

struct sum sum_multiply(const struct sum *a, const struct sum *b)
{
    struct sum product = sum_add(sum_of_number(0), a->constant, b);
    if (a->is_unknown || b->is_unknown)
        return SUM_UNKNOWN;
    for (const struct term *left = a->terms; left < a->terms + a->count; left++) {
        if (!add_term(&product, b->constant, left))
            return SUM_UNKNOWN;
        for (const struct term *right = b->terms; right < b->terms + b->count; right++)
            if (left->times.exists || right->times.exists ||
                !add_term(&product, left->factor,
                          &(struct term){left->place, right->place, right->factor}))
                return SUM_UNKNOWN;
    }
    return product;
}

struct sum sum_extend(struct sum sum, size_t bytes, bool is_signed)
{
    if (bytes >= sizeof(uint64_t) || sum.is_unknown)
        return sum;
    if (sum.count && bytes != sizeof(uint32_t))
        return SUM_UNKNOWN;
    for (struct term *term = sum.terms; term < sum.terms + sum.count; term++) {
        term->place.is_narrow = true;
        term->times.is_narrow = term->times.exists;
        term->factor = (uint64_t)sign_extended(term->factor, 32);
    }
    sum.constant = is_signed || sum.count ? (uint64_t)sign_extended(sum.constant, 8 * bytes)
                                          : sum.constant & (((uint64_t)1 << 8 * bytes) - 1);
    return sum;
}

struct sum sum_mask(struct sum sum, uint64_t mask)
{
    if (sum_is_number(&sum))
        return sum_of_number(sum.constant & mask);
    if (mask == UINT32_MAX)
        return sum_extend(sum, sizeof(uint32_t), false);
    return (int64_t)mask < 0 ? sum : SUM_UNKNOWN;
}
