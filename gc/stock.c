#include "gc/stock.h"

#include "collector/heap/arena.h"
#include "collector/heap/purge.h"
#include "gc/usage.h"
#include "runtime/allocate.h"
#include "runtime/meter.h"
#include "runtime/runtime.h"
#include "runtime/schedule.h"

/* A rack starts small and doubles each time it runs empty. */
enum { FIRST_CAPACITY = 4, MOST_CAPACITY = 512, RACK_BYTES = 8 * KIB };

THREAD_LOCAL struct rack *stock_racks[MOST_TYPES];
_Atomic size_t stock_limit_bytes;

static void *allocate_array(size_t bytes)
{
    return usage_add_block(allocate_typed((struct request){bytes, 0, true, TYPE_SCANNED}));
}

static struct rack *racks_of(unsigned type)
{
    static const struct taken nothing[1];
    if (stock_racks[type])
        return stock_racks[type];
    struct rack *racks = allocate_array(STOCKED_CLASSES * sizeof *racks);
    for (size_t i = 0; racks && i < STOCKED_CLASSES; i++)
        racks[i].top = racks[i].end = (struct taken *)nothing + 1;
    return stock_racks[type] = racks;
}

/* Returns the capacity of a rack that is empty. */
static size_t widen(struct rack *rack, size_t slot_bytes)
{
    size_t capacity = (size_t)(rack->end - rack->top);
    size_t most = runtime_options()->sample_bytes == 1 ? 1 : RACK_BYTES / slot_bytes;
    size_t wider = min_size(max_size(2 * capacity, FIRST_CAPACITY), min_size(most, MOST_CAPACITY));
    struct taken *entries = wider > capacity ? allocate_array((1 + wider) * sizeof *entries) : NULL;
    if (entries && !rack->top[-1].block)
        *rack = (struct rack){entries + 1, entries + 1 + wider};
    return (size_t)(rack->end - rack->top);
}

/* For a small slot, a call of memset() would take longer than the work. */
static ALWAYS_INLINE void zero_granules(char *start, size_t bytes)
{
    const char *end = start + bytes;
    do {
        memset(start, 0, GRANULE_BYTES);
        hold_in_register(start);
    } while ((start += GRANULE_BYTES) < end);
}

static void commit(const struct taken *slots, size_t count, size_t slot_bytes, bool zeroes)
{
    for (const struct taken *slot = slots + count; slot-- > slots;) {
        __builtin_prefetch((char *)slot->block + RACK_BYTES, true);
        if (zeroes)
            zero_granules(slot->block, slot_bytes);
        state_store(slot->state, SLOT_LIVE);
    }
}

/* One block of the batch stands for all of it. */
static void add_sample(struct heap *heap, void *block, struct sample sample, size_t count)
{
    struct slot slot;
    sample.weight *= count;
    if (heap_resolve(heap, (uintptr_t)block, &slot))
        samples_add(&slot, sample);
}

struct rack *stock_fill(unsigned type, unsigned size_class)
{
    struct heap *heap = gc_collector()->heap;
    size_t slot_bytes = size_classes[size_class].slot_bytes;
    struct rack *rack = racks_of(type);
    if (!rack || (rack += size_class)->top[-1].block)
        return rack;
    size_t wanted = widen(rack, slot_bytes);
    struct sample sample = meter_charge(thread_own_cache(), wanted * slot_bytes);
    schedule_poll(heap_used_bytes(heap), wanted * slot_bytes);
    /* The program's hook for the start of a cycle may have allocated. */
    if (rack->top[-1].block)
        return rack;

    struct taken *bottom = rack->top;
    struct batch batch =
        arena_take(heap, type_arena(heap, type), size_class, bottom + wanted, wanted);
    if (!batch.count)
        return NULL;
    if (batch.count < wanted) {
        memmove(bottom, bottom + wanted - batch.count, batch.count * sizeof *bottom);
        memset(bottom + batch.count, 0, (wanted - batch.count) * sizeof *bottom);
    }
    commit(bottom, batch.count, slot_bytes, !batch.fresh && type != TYPE_POINTER_FREE);
    rack->top = bottom + batch.count;
    usage_add(batch.count * slot_bytes);
    if (batch.grown_bytes)
        purge_after_growth(heap);
    if (sample.site)
        add_sample(heap, rack->top[-1].block, sample, batch.count);
    return rack;
}

bool stock_push(const struct slot *block)
{
    unsigned type = block->span->type;
    if (block->bytes > STOCKED_BELOW_BYTES || !stock_racks[type] ||
        state_load(block->state) != SLOT_LIVE)
        return false;
    struct rack *rack = &stock_racks[type][block->span->size_class];
    if (rack->top == rack->end)
        return false;
    if (type != TYPE_POINTER_FREE)
        memset((void *)block->start, 0, block->bytes);
    rack->top++->block = (void *)block->start;
    return true;
}
