#include "collector/heap/scrub.h"

#include "base/os.h"

enum {
    /* What a trip down free's slow path costs, in bytes of zeroing. */
    LEAST_COST_BYTES = 512,
    NS_PER_BYTE = 32,
    BYTES_PER_LEAKED_BYTE = 64,
    MOST_BYTES = 4 * MIB,
    MOST_FOR_A_LEAK_BYTES = 16 * MIB,
    GROWTH_COUNTS_FROM_BYTES = 4 * MIB,
    PLACE_BITS = 10,
    RARE_TIMES = 3,
};

struct scrub_credit scrub_open_credit(bool is_first)
{
    return (struct scrub_credit){.bytes = is_first ? MOST_BYTES : 0,
                                 os_clock_ns(CLOCK_MONOTONIC_COARSE)};
}

static void add(struct scrub_credit *credit, size_t bytes, size_t most_bytes)
{
    credit->bytes = max_size(credit->bytes, min_size(credit->bytes + bytes, most_bytes));
}

void scrub_earn(const struct heap *heap, struct scrub_credit *credit, size_t grown_bytes)
{
    uint64_t now_ns = os_clock_ns(CLOCK_MONOTONIC_COARSE);
    size_t used = heap_used_bytes(heap);
    add(credit,
        size_beyond(now_ns, credit->earned_at_ns) / NS_PER_BYTE +
            (used >= GROWTH_COUNTS_FROM_BYTES ? grown_bytes : 0),
        MOST_BYTES);
    credit->earned_at_ns = now_ns;
    if (!heap_scrubs_much(heap))
        return;
    /* Only a new peak since the last cycle counts, or a heap that swings would earn for ever. */
    if (credit->cycle != heap->modes.cycles)
        credit->leak_paid_to_bytes = heap->modes.leak_from_bytes;
    credit->cycle = heap->modes.cycles;
    add(credit, size_beyond(used, credit->leak_paid_to_bytes) * BYTES_PER_LEAKED_BYTE,
        MOST_FOR_A_LEAK_BYTES);
    credit->leak_paid_to_bytes = max_size(credit->leak_paid_to_bytes, used);
}

bool scrub_spend(const struct heap *heap, struct scrub_credit *credit, size_t bytes)
{
    size_t cost = max_size(bytes, LEAST_COST_BYTES);
    bool affordable = credit->bytes >= min_size(cost, MOST_FOR_A_LEAK_BYTES);
    credit->bytes -= min_size(cost, credit->bytes);
    return affordable || mode_of(&heap->modes.scrubbing) == SCRUB_ALWAYS;
}

bool scrub_is_rare(uintptr_t pc, uintptr_t sp, size_t bytes)
{
    /* More of the hash, and in the low bits a count. A race only miscounts. */
    static _Atomic uint16_t places[1 << PLACE_BITS];
    uint64_t hash = (pc ^ sp << 24 ^ log2_floor(bytes)) * 0x9e3779b97f4a7c15;
    _Atomic uint16_t *place = &places[hash >> (64 - PLACE_BITS)];
    uint16_t name = (uint16_t)(hash >> 32) & ~RARE_TIMES,
             old = atomic_load_explicit(place, memory_order_relaxed);
    if (old == (name | RARE_TIMES))
        return false;
    atomic_store_explicit(place, (old & ~RARE_TIMES) == name ? old + 1 : name,
                          memory_order_relaxed);
    return true;
}
