#include "scan/code/loop.h"

#include "scan/code/decode.h"

enum { MOST_BOUNDS = 32, MOST_COUNTERS = 48 };

static struct loop {
    uintptr_t start;
    struct range code;
    size_t bound_count, counter_count;
} loop;

/* A difference that the code compares with zero. */
static struct bound {
    uintptr_t pc;
    struct sum distance;
} bounds[MOST_BOUNDS];

/* A place to which the code adds a constant, or another place. */
static struct counter {
    uintptr_t pc;
    struct place place;
    struct sum stride;
} counters[MOST_COUNTERS];

void loop_begin(uintptr_t start)
{
    loop = (struct loop){.start = start, .code = {UINTPTR_MAX, 0}};
}

static const struct counter *find_counter(struct place place)
{
    for (size_t i = 0; i < loop.counter_count; i++)
        if (place_is(counters[i].place, place))
            return &counters[i];
    return NULL;
}

void loop_see_assignment(struct place place, const struct sum *value, uintptr_t pc)
{
    if (!value->count || value->count + (value->constant != 0) != 2)
        return;
    struct sum before = sum_of_place(place), stride = sum_add(*value, (uint64_t)-1, &before);
    if (stride.count < value->count && !find_counter(place) && loop.counter_count < MOST_COUNTERS)
        counters[loop.counter_count++] = (struct counter){pc, place, stride};
}

void loop_see_comparison(const struct sum *a, const struct sum *b, size_t bytes, uintptr_t pc)
{
    struct sum distance = sum_extend(sum_add(*b, (uint64_t)-1, a), bytes, true);
    for (size_t i = 0; i < loop.bound_count; i++)
        if (bounds[i].pc == pc)
            return;
    if (distance.count && loop.bound_count < MOST_BOUNDS)
        bounds[loop.bound_count++] = (struct bound){pc, distance};
}

void loop_see_jump(uintptr_t from, uintptr_t to)
{
    if (to <= loop.start && loop.start <= from + CODE_LONGEST_BYTES && to <= from)
        loop.code =
            (struct range){min_size(loop.code.start, to), max_size(loop.code.end, from + 1)};
}

/* By how much `place` times `other` changes each time round, if `other` stands still. */
static struct sum stride_of_product(struct place place, struct place other)
{
    const struct counter *counter = place.exists ? find_counter(place) : NULL;
    if (!counter || !range_holds(loop.code, counter->pc))
        return sum_of_number(0);
    struct sum factor = other.exists ? sum_of_place(other) : sum_of_number(1);
    return sum_multiply(&counter->stride, &factor);
}

static struct sum stride_of(const struct sum *sum)
{
    struct sum stride = sum_of_number(0);
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        struct sum first = stride_of_product(term->place, term->times);
        struct sum second = stride_of_product(term->times, term->place);
        stride = sum_add(sum_add(stride, term->factor, &first), term->factor, &second);
    }
    stride.constant = (uint64_t)(int32_t)stride.constant;
    return stride;
}

/* False unless it goes exactly. */
static bool divide(struct sum *sum, int64_t divisor)
{
    bool exact = (int64_t)sum->constant % divisor == 0;
    sum->constant = (uint64_t)((int64_t)sum->constant / divisor);
    for (struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        int64_t factor = (int32_t)term->factor;
        exact &= factor % divisor == 0;
        term->factor = (uint64_t)(factor / divisor);
    }
    return exact;
}

void loop_each_at_bounds(const struct sum *addresses, size_t count,
                         void (*visit)(const struct sum *address))
{
    for (const struct sum *address = addresses; loop.code.end && address < addresses + count;
         address++) {
        struct sum stride = stride_of(address);
        for (size_t i = 0; (stride.count || stride.constant) && i < loop.bound_count; i++) {
            if (!range_holds(loop.code, bounds[i].pc))
                continue;
            struct sum widening = stride_of(&bounds[i].distance), rate = stride;
            if (widening.count || !widening.constant || !divide(&rate, (int64_t)widening.constant))
                continue;
            struct sum beyond = sum_multiply(&rate, &bounds[i].distance);
            struct sum at_bound = sum_add(*address, (uint64_t)-1, &beyond);
            visit(&at_bound);
            at_bound = sum_add(at_bound, (uint64_t)-1, &stride);
            visit(&at_bound);
        }
    }
}
