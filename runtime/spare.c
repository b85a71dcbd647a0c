#include "runtime/spare.h"

#include "collector/heap/purge.h"

static void *spare;
static size_t most_held_bytes;

/* What is not taken back after a loan goes to the heap for good, so that is done in small steps. */
static size_t less_than(size_t bytes)
{
    return bytes > most_held_bytes ? max_size(bytes - bytes / 4, most_held_bytes)
                                   : bytes - bytes / 128;
}

void spare_hold(struct heap *heap, size_t growth_bytes)
{
    size_t bytes = 4 * MIB + (range_bytes(heap_range(heap)) + growth_bytes) / 12;
    void *larger;
    while (!(larger = own_map_sparse(bytes, false)) && !spare && bytes > MIB)
        bytes = less_than(bytes);
    if (larger) {
        own_unmap(spare);
        spare = larger;
        most_held_bytes = max_size(most_held_bytes, bytes);
    }
    heap->modes.growth = GROWTH_OPEN;
}

void spare_lend(struct heap *heap)
{
    if (purge_address_space_is_limited())
        mode_change(&heap->modes.growth, GROWTH_BARRED);
    own_unmap(spare);
    spare = NULL;
}

void spare_after_fork(struct heap *heap)
{
    heap->modes.growth = GROWTH_OPEN;
}
