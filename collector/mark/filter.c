#include "collector/mark/filter.h"

/* The same test on the quarters of a word that have a bit, and one that always fails on the rest.
 */
static struct filter_sign sign_in(unsigned quarters, uint16_t mask, uint16_t pattern)
{
    struct filter_sign sign = {0};
    for (unsigned i = 0; i < 4; i++) {
        sign.mask |= (uint64_t)(quarters >> i & 1 ? mask : 0) << 16 * i;
        sign.pattern |= (uint64_t)(quarters >> i & 1 ? pattern : 1) << 16 * i;
    }
    return sign;
}

struct filter filter_for(struct range heap)
{
    /* The bits above the highest one in which the heap's addresses differ. */
    uintptr_t differing = (heap.start ^ (heap.end - 1)) | UINT32_MAX;
    uintptr_t common =
        (UINT64_MAX << 1 << log2_floor(differing)) & (((uintptr_t)1 << FILTER_ADDRESS_BITS) - 1);
    struct mangling mangling = mangling_of_glibc();
    unsigned quarter = mangling_steady_quarter(mangling);
    uint16_t mask = (uint16_t)(common >> 32), pattern = (uint16_t)(heap.start >> 32) & mask;
    uint16_t mangled = (uint16_t)(mangling_apply(mangling, heap.start) >> 16 * quarter);
    return (struct filter){
        .base = heap.start,
        .bytes = range_bytes(heap),
        .mangling = mangling,
        .mask5 = (uint8_t)(mask >> 8),
        .pattern5 = (uint8_t)(pattern >> 8),
        .mangled_shift = (uint8_t)(16 * quarter),
        .mangled_quarter = mangled,
        .even = sign_in(0xb, mask, pattern),
        .odd = sign_in(0xf, mask, pattern),
        .mangled = sign_in(1 << quarter, UINT16_MAX, mangled),
    };
}

void filter_each(const struct filter *filter, const void *bytes, size_t count,
                 void (*visit)(void *argument, uintptr_t address, size_t offset), void *argument)
{
    for (size_t done = 0; done < count; done += FILTER_STEP_BYTES) {
        const uint8_t *step = (const uint8_t *)bytes + done;
        uint8_t last[FILTER_STEP_BYTES] = {0};
        bool is_short = count - done < FILTER_STEP_BYTES;
        struct filter_hits hits =
            filter_step(filter, is_short ? memcpy(last, step, count - done) : step);
        for (uint64_t at = hits.byte5 | hits.mangled; at; at &= at - 1) {
            size_t bit = (size_t)__builtin_ctzll(at), offset = done + bit;
            if ((hits.byte5 >> bit & 1) && offset >= 5 && offset < count) {
                uintptr_t address = filter_address_ending_at(step + bit);
                if (address - filter->base < filter->bytes)
                    visit(argument, address, offset - 5);
            }
            if ((hits.mangled >> bit & 1) && offset + sizeof(uintptr_t) <= count) {
                uintptr_t address = filter_demangled_at(filter, step + bit);
                if (address - filter->base < filter->bytes)
                    visit(argument, address, offset);
            }
        }
    }
}
