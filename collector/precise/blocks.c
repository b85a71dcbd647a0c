#include "collector/precise/blocks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "collector/precise/os.h"

enum { REGION_GRAIN = 32 }; /* blocks: a huge page */

/* The blocks, then their marks, their descriptors and their pins. */
static size_t mapping_bytes(size_t count)
{
    return precise_os_page_ceil(count * (BLOCK_BYTES + sizeof(struct tracegc_marks) +
                                         sizeof(struct block) + BLOCK_BYTES / BYTES_PER_PIN_BYTE));
}

static bool add_region(struct blocks *blocks, size_t count)
{
    char *start = precise_os_map_aligned(mapping_bytes(count), BLOCK_BYTES, blocks->dense);
    struct region *region = start ? calloc(1, sizeof *region + count) : NULL;
    if (!region) {
        precise_os_unmap(start, start ? mapping_bytes(count) : 0);
        return false;
    }
    region->start = start;
    region->count = region->counts[BLOCK_COLD] = count;
    region->marks = (struct tracegc_marks *)(start + count * BLOCK_BYTES);
    region->blocks = (struct block *)(region->marks + count);
    region->pins = (_Atomic unsigned char *)(region->blocks + count);
    region->older = atomic_load_explicit(&blocks->newest, memory_order_relaxed);
    *(region->older ? &region->older->newer : &blocks->oldest) = region;
    atomic_store_explicit(&blocks->newest, region, memory_order_release);
    blocks->count += count;
    blocks->counts[BLOCK_COLD] += count;
    precise_os_note(blocks, start, count * BLOCK_BYTES);
    return true;
}

static void remove_regions(struct blocks *blocks, bool all)
{
    for (struct region *region = blocks->oldest, *next; region; region = next) {
        next = region->newer;
        if (!all && region->counts[BLOCK_COLD] != region->count)
            continue;
        *(region->older ? &region->older->newer : &blocks->oldest) = next;
        if (next)
            next->older = region->older;
        else
            atomic_store_explicit(&blocks->newest, region->older, memory_order_relaxed);
        blocks->count -= region->count;
        blocks->counts[BLOCK_COLD] -= region->counts[BLOCK_COLD];
        precise_os_note(blocks, region->start, 0);
        precise_os_unmap(region->start, mapping_bytes(region->count));
        free(region);
    }
}

void precise_blocks_free(struct blocks *blocks)
{
    remove_regions(blocks, true);
}

void precise_blocks_shrink(struct blocks *blocks)
{
    remove_regions(blocks, false);
}

bool precise_blocks_grow(struct blocks *blocks, size_t needed, size_t wanted)
{
    size_t count = roundup(MAX(MAX(needed, wanted), blocks->count / 2), REGION_GRAIN);
    for (; !add_region(blocks, count); count = MAX(count / 2, needed))
        if (count == needed)
            return false;
    return true;
}

static void set_state(struct blocks *blocks, struct region *region, size_t index, unsigned state)
{
    region->counts[region->states[index]]--;
    blocks->counts[region->states[index]]--;
    region->states[index] = (unsigned char)state;
    region->counts[state]++;
    blocks->counts[state]++;
    region->lowest[state] = MIN(region->lowest[state], index);
}

static size_t first_with(struct region *region, unsigned state)
{
    if (!region->counts[state])
        return region->count;
    size_t from = region->lowest[state];
    const unsigned char *found = memchr(region->states + from, (int)state, region->count - from);
    return region->lowest[state] = (size_t)(found - region->states);
}

/* For a row of blocks that each have one of two states. */
static struct block *search(struct blocks *blocks, size_t count, unsigned one, unsigned other)
{
    for (struct region *region = blocks->oldest; region; region = region->newer) {
        size_t index = MIN(first_with(region, one), first_with(region, other));
        size_t left = region->counts[one] + (one == other ? 0 : region->counts[other]);
        for (size_t length = 0; length + left >= count; index++) {
            bool fits = region->states[index] == one || region->states[index] == other;
            left -= fits;
            length = fits ? length + 1 : 0;
            if (length == count) {
                struct block *first = &region->blocks[index + 1 - count];
                first->region = region;
                return first;
            }
        }
    }
    return NULL;
}

struct block *precise_blocks_search(struct blocks *blocks, size_t count, bool young)
{
    unsigned age = young ? BLOCK_YOUNG : 0;
    struct block *warm = search(blocks, count, BLOCK_WARM | age, BLOCK_WARM | age);
    return warm ? warm : search(blocks, count, BLOCK_WARM | age, BLOCK_COLD | age);
}

char *precise_blocks_warm(struct blocks *blocks)
{
    const struct block *block = search(blocks, 1, BLOCK_COLD, BLOCK_COLD);
    if (!block)
        return NULL;
    set_state(blocks, block->region, precise_block_index(block), BLOCK_WARM);
    return precise_block_start(block);
}

void precise_blocks_take(struct blocks *blocks, struct block *first, size_t count,
                         enum block_kind kind)
{
    struct region *region = first->region;
    for (struct block *block = first; block < first + count; block++) {
        block->region = region;
        size_t index = precise_block_index(block);
        block->kind = block == first ? kind : BLOCK_TAIL;
        block->dirty = (region->states[index] & ~BLOCK_YOUNG) == BLOCK_WARM;
        set_state(blocks, region, index, BLOCK_USED | (region->states[index] & BLOCK_YOUNG));
    }
    first->count = count;
    first->bytes = BLOCK_BYTES;
    first->aged = false;
}

void precise_blocks_release(struct blocks *blocks, struct block *first, enum block_state state)
{
    struct region *region = first->region;
    for (struct block *block = first; block < first + first->count; block++) {
        size_t index = precise_block_index(block);
        block->kind = BLOCK_EMPTY;
        set_state(blocks, region, index, state | (region->states[index] & BLOCK_YOUNG));
    }
}

void precise_blocks_set_young(struct blocks *blocks, struct block *first, size_t count, bool young)
{
    struct region *region = first->region;
    for (size_t index = precise_block_index(first); count--; index++)
        set_state(blocks, region, index,
                  (region->states[index] & ~BLOCK_YOUNG) | (young ? BLOCK_YOUNG : 0));
}

/* From the end, since blocks are taken from the start. Returns how many are still to go. */
static size_t cool(struct blocks *blocks, struct region *region, unsigned age, size_t excess)
{
    unsigned warm = BLOCK_WARM | age;
    for (size_t end = region->count; excess && region->counts[warm];) {
        end =
            (size_t)((unsigned char *)memrchr(region->states, (int)warm, end) - region->states) + 1;
        size_t first = end;
        while (first && end - first < excess && region->states[first - 1] == warm)
            first--;
        if (!precise_os_discard(region->start + first * BLOCK_BYTES, (end - first) * BLOCK_BYTES))
            return 0;
        for (; end > first; excess--)
            set_state(blocks, region, --end, BLOCK_COLD | age);
    }
    return excess;
}

void precise_blocks_trim(struct blocks *blocks, size_t kept)
{
    size_t excess = MAX(precise_blocks_count(blocks, BLOCK_WARM), kept) - kept;
    struct region *newest = atomic_load_explicit(&blocks->newest, memory_order_relaxed);
    for (unsigned age = 0; age <= BLOCK_YOUNG; age += BLOCK_YOUNG)
        for (struct region *region = newest; region && excess; region = region->older)
            excess = cool(blocks, region, age, excess);
}
