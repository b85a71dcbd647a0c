#include "collector/pointers.h"

#include "base/own.h"

bool pointers_begin(struct pointer_finder *finder, struct collector *collector,
                    enum pointer_targets targets)
{
    *finder = (struct pointer_finder){
        .collector = collector,
        .targets = targets,
        .filter = filter_for(heap_range(collector->heap)),
        .buffer = own_map(WORLD_READ_BUFFER_BYTES),
    };
    if (!finder->buffer)
        world_fail(collector->world, "no memory is left to read the roots");
    return !world_failure(collector->world);
}

void pointers_end(struct pointer_finder *finder)
{
    own_unmap(finder->buffer);
    finder->buffer = NULL;
}

static void try_candidate(void *argument, uintptr_t address, size_t offset)
{
    struct pointer_finder *finder = argument;
    struct slot target;
    uintptr_t at = finder->origin + offset;
    if (at >= finder->searched.start && at + sizeof address <= finder->searched.end)
        return;
    if (finder->targets != POINTERS_TO_ANY && marks_is_white(&finder->collector->marks, address) !=
                                                  (finder->targets == POINTERS_TO_WHITE))
        return;
    if (heap_resolve(finder->collector->heap, address, &target) &&
        (finder->targets == POINTERS_TO_ANY || slot_is_block(&target)))
        finder->visit(finder->argument, at, &target);
}

static void search_bytes(void *argument, uintptr_t address, const void *bytes, size_t count)
{
    struct pointer_finder *finder = argument;
    finder->origin = address;
    filter_each(&finder->filter, bytes, count, try_candidate, finder);
    finder->searched = (struct range){address, address + count};
}

static void search(struct pointer_finder *finder, struct range range, bool careful,
                   pointer_fn *visit, void *argument)
{
    struct world *world = finder->collector->world;
    finder->visit = visit;
    finder->argument = argument;
    finder->searched = (struct range){0};
    if (careful)
        world->methods->read(world, range, finder->buffer, search_bytes, finder);
    else
        search_bytes(finder, range.start, (const void *)range.start, range_bytes(range));
}

void pointers_in_block(struct pointer_finder *finder, struct range block, pointer_fn *visit,
                       void *argument)
{
    const struct heap *heap = finder->collector->heap;
    const struct span *chunk = &heap->spans[(block.start - heap->base) >> CHUNK_SHIFT];
    if (heap->spans[chunk->first].type != TYPE_POINTER_FREE)
        search(finder, block, marks_is_careful(&finder->collector->marks, block), visit, argument);
}

void pointers_in_root(struct pointer_finder *finder, const struct root *root, pointer_fn *visit,
                      void *argument)
{
    search(finder, root->range, !root->is_copy, visit, argument);
}
