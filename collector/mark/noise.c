#include "collector/mark/noise.h"

enum {
    SIDE_BYTES = 128,
    /* So many random bytes have 101 different ones, give or take 4. Doubles have 84, and distinct
     * pointers 50. */
    RANDOM_DIFFERENT_BYTES = 68,
    /* Of a block's start, where headers end, and of its two ends, where its own pointers lie. */
    NEAR_BYTES = 64,
    LONG_LIST_BLOCKS = 1024,
    PROBES = 8,
};

struct sifting {
    const struct marks *marks;
    const struct filter *filter;
    uintptr_t address;
    const uint8_t *bytes;
    size_t count;
    uintptr_t *found, *end;
};

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Pointers, small numbers and text all fail this. */
static bool has_wild_word(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < PROBES; i++) {
        uint64_t word = word_at(bytes + align_down(i * (count - sizeof word) / (PROBES - 1), 8));
        if (word >> 48 && word & EACH_BYTE(0x80))
            return true;
    }
    return false;
}

static bool is_random(const uint8_t *bytes, size_t count)
{
    bool seen[256] = {0};
    size_t different = 0;
    for (size_t i = 0; i < count; i++) {
        different += !seen[bytes[i]];
        seen[bytes[i]] = true;
    }
    return different >= RANDOM_DIFFERENT_BYTES;
}

/* Near an end of the bytes, the side that is missing is taken from what there is. */
static bool lies_in_random_bytes(const uint8_t *bytes, size_t count, size_t offset)
{
    const uint8_t *middle = bytes + min_size(max_size(offset, SIDE_BYTES), count - SIDE_BYTES);
    return is_random(middle - SIDE_BYTES, SIDE_BYTES) && is_random(middle, SIDE_BYTES);
}

static bool is_tagged(const uint8_t *bytes, size_t count, size_t offset)
{
    return offset + sizeof(uint64_t) > count || word_at(bytes + offset) >> FILTER_ADDRESS_BITS;
}

bool noise_may_surround(const uint8_t *bytes, size_t count, size_t offset)
{
    size_t start = size_beyond(offset, 2 * SIDE_BYTES);
    return is_tagged(bytes, count, offset) &&
           is_random(bytes + start, min_size(count - start, 4 * SIDE_BYTES));
}

/* Whether the word is a NaN, with an everyday double or another NaN on each side. */
static bool is_boxed_among_doubles(const struct sifting *sifting, size_t offset)
{
    enum { NAN_EXPONENT = 0x7ff, UNIT_EXPONENT = 0x3ff, SPREAD = 32 };
    bool boxed =
        (sifting->address + offset) % 8 == 0 && offset >= 8 && offset + 16 <= sifting->count;
    for (size_t at = offset - 8; boxed && at <= offset + 8; at += 8) {
        uint64_t exponent = word_at(sifting->bytes + at) >> 52 & NAN_EXPONENT;
        boxed = exponent == NAN_EXPONENT ||
                (at != offset && exponent - (UNIT_EXPONENT - SPREAD) < 2 * SPREAD);
    }
    return boxed;
}

struct hop {
    const struct marks *marks;
    struct range from;
    uintptr_t previous, next;
};

static void try_next(void *argument, uintptr_t address, size_t offset)
{
    (void)offset;
    struct hop *hop = argument;
    struct range to = marks_slot_at(hop->marks, address);
    if (!hop->next && range_bytes(to) == range_bytes(hop->from) && to.start != hop->from.start &&
        to.start != hop->previous && marks_is_white(hop->marks, to.start))
        hop->next = to.start;
}

/* One chance match would keep all that a queue loses from then on. */
static bool leads_to_long_list(const struct sifting *sifting, struct range block)
{
    struct hop hop = {sifting->marks, block, 0, 0};
    uintptr_t passed = block.start;
    for (size_t length = 1; length < LONG_LIST_BLOCKS; length++) {
        if (marks_is_careful(hop.marks, hop.from))
            return false;
        filter_each(sifting->filter, (void *)hop.from.start, range_bytes(hop.from), try_next, &hop);
        if (!hop.next || hop.next == passed)
            return false;
        /* Meeting this one again shows a ring. */
        passed = length & (length - 1) ? passed : hop.next;
        hop = (struct hop){hop.marks, marks_slot_at(hop.marks, hop.next), hop.from.start, 0};
    }
    return true;
}

/* Empty in a root. A block that is younger than the cycle is not in the marks. If its bounds are
 * not settled, it counts as a small one. */
static struct range holder_of(const struct marks *marks, uintptr_t word)
{
    struct slot slot;
    if (!marks->attached || !range_holds(heap_range(marks->attached), word) ||
        state_load(marks_find(marks, word)) != MARK_NONE)
        return marks_slot_at(marks, word);
    bool known = heap_resolve(marks->attached, word, &slot) && range_holds(slot_range(&slot), word);
    return known ? slot_range(&slot) : (struct range){word, word + 1};
}

static bool is_chance(const struct sifting *sifting, uintptr_t target, size_t offset)
{
    uintptr_t at = sifting->address + offset;
    struct range holder = holder_of(sifting->marks, at);
    if (!is_tagged(sifting->bytes, sifting->count, offset) ||
        !marks_is_white(sifting->marks, target) ||
        (holder.start && (range_bytes(holder) < NOISE_LEAST_BYTES ||
                          at - holder.start < NEAR_BYTES || holder.end - at <= NEAR_BYTES)) ||
        !lies_in_random_bytes(sifting->bytes, sifting->count, offset) ||
        is_boxed_among_doubles(sifting, offset))
        return false;
    struct range block = marks_slot_at(sifting->marks, target);
    return target - block.start >= NEAR_BYTES ||
           ((target != block.start || at % 8) && leads_to_long_list(sifting, block));
}

/* The program may be changing the bytes, so this only drops what it finds again. */
static void drop_if_chance(void *argument, uintptr_t target, size_t offset)
{
    struct sifting *sifting = argument;
    uintptr_t *at = sifting->found;
    while (at < sifting->end && *at != target - sifting->filter->base)
        at++;
    bool is_mangled = offset % 8 == 0 && offset + 8 <= sifting->count &&
                      filter_demangled_at(sifting->filter, sifting->bytes + offset) == target;
    if (at < sifting->end && !is_mangled && is_chance(sifting, target, offset))
        *at = *--sifting->end;
}

uintptr_t *noise_sift(const struct marker *marker, uintptr_t address, const uint8_t *bytes,
                      size_t count, uintptr_t *found, uintptr_t *end)
{
    struct sifting sifting = {marker->marks, &marker->filter, address, bytes, count, found, end};
    if (address && has_wild_word(bytes, count))
        filter_each(sifting.filter, bytes, count, drop_if_chance, &sifting);
    return sifting.end;
}
