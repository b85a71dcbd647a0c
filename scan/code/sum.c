#include "scan/code/sum.h"

#include "scan/code/decode.h"

struct sum sum_add(struct sum a, uint64_t factor, const struct sum *b)
{
    if (a.is_unknown || b->is_unknown)
        return SUM_UNKNOWN;
    a.constant += factor * b->constant;
    for (const struct term *term = b->terms; term < b->terms + b->count; term++) {
        size_t at = 0;
        while (at < a.count && !place_is(a.terms[at].place, term->place))
            at++;
        if (at == SUM_MOST_TERMS)
            return SUM_UNKNOWN;
        if (at == a.count)
            a.terms[a.count++] = (struct term){term->place, 0};
        if (!(a.terms[at].factor += factor * term->factor)) {
            a.terms[at] = a.terms[--a.count];
            a.terms[a.count] = (struct term){0};
        }
    }
    return a;
}

struct sum sum_extend(struct sum sum, size_t bytes, bool is_signed)
{
    if (bytes >= sizeof(uint64_t) || sum.is_unknown)
        return sum;
    if (sum.count && bytes != sizeof(uint32_t))
        return SUM_UNKNOWN;
    for (struct term *term = sum.terms; term < sum.terms + sum.count; term++) {
        term->place.is_narrow = true;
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
