#include "collector/mark/verifier.h"

#include "base/arch.h"
#include "base/mangling.h"
#include "base/own.h"
#include "collector/mark/noise.h"

#include <string.h>

enum { ADDRESS_BYTES = 6 };
#define UNTAGGED ((UINT64_C(1) << 47) - 1)
#define NO_MEMORY "no memory is left for the verifier"

static void reach(struct verifier *verifier, uintptr_t word)
{
    struct slot slot;
    if (!heap_resolve(verifier->heap, word, &slot) || !slot_is_block(&slot))
        return;
    size_t granule = (slot.start - verifier->heap->base) / GRANULE_BYTES;
    if (verifier->seen[granule / 8] >> granule % 8 & 1)
        return;
    verifier->seen[granule / 8] |= (uint8_t)(1 << granule % 8);
    if (!array_push(&verifier->reached, slot_range(&slot)))
        world_fail(verifier->world, NO_MEMORY);
}

static void scan(void *argument, uintptr_t address, const void *bytes, size_t count)
{
    (void)address;
    struct verifier *verifier = argument;
    struct range heap = heap_range(verifier->heap);
    struct mangling mangling = mangling_of_glibc();
    uintptr_t window = 0;
    for (size_t end = 1; end <= count; end++) {
        window = window >> 8 | (uintptr_t)((const uint8_t *)bytes)[end - 1] << 56;
        if (verifier->takes_whole_words) {
            reach(verifier, end % sizeof window ? 0 : window);
            continue;
        }
        if (end >= ADDRESS_BYTES && range_holds(heap, window >> 16 & UNTAGGED) &&
            !noise_may_surround(bytes, count, end - ADDRESS_BYTES))
            reach(verifier, window >> 16 & UNTAGGED);
        if (end % sizeof window == 0 && range_holds(heap, mangling_undo(mangling, window)))
            reach(verifier, mangling_undo(mangling, window));
    }
}

static void reach_if_kept(void *verifier, const struct slot *slot)
{
    if (state_load(slot->state) & SLOT_KEPT)
        reach(verifier, slot->start);
}

void verifier_begin(struct verifier *verifier, struct heap *heap, struct world *world)
{
    *verifier = (struct verifier){
        .heap = heap,
        .world = world,
        .seen = own_map(range_bytes(heap_range(heap)) / GRANULE_BYTES / 8),
        .buffer = own_map(WORLD_READ_BUFFER_BYTES),
    };
    if (verifier->seen && verifier->buffer)
        heap_each_block(heap, reach_if_kept, verifier);
    else
        world_fail(world, NO_MEMORY);
}

void verifier_add_root(void *argument, const struct root *root)
{
    struct verifier *verifier = argument;
    struct world *world = verifier->world;
    if (world_failure(world))
        return;
    if (root->is_copy)
        scan(verifier, 0, (const void *)root->range.start, range_bytes(root->range));
    else
        world->methods->read(world, root->range, verifier->buffer, scan, verifier);
}

uintptr_t verifier_find_lost(struct verifier *verifier, const struct marks *marks)
{
    struct world *world = verifier->world;
    verifier->takes_whole_words = marks->has_whole_words;
    for (; verifier->scanned < verifier->reached.count && !world_failure(world);
         verifier->scanned++) {
        struct range block = verifier->reached.items[verifier->scanned];
        struct slot slot;
        if (heap_resolve(verifier->heap, block.start, &slot) && marks_skip(marks, slot.span))
            continue;
        if (marks_is_white(marks, block.start))
            return block.start;
        size_t chunk = (block.start - verifier->heap->base) >> CHUNK_SHIFT;
        const struct span *span = &verifier->heap->spans[verifier->heap->spans[chunk].first];
        if (!type_is_scanned(&verifier->heap->types, span->type))
            continue;
        if (marks_is_careful(marks, block))
            world->methods->read(world, block, verifier->buffer, scan, verifier);
        else
            scan(verifier, block.start, (const void *)block.start, range_bytes(block));
    }
    return 0;
}

void verifier_end(struct verifier *verifier)
{
    own_unmap(verifier->seen);
    own_unmap(verifier->buffer);
    array_release(&verifier->reached);
}
