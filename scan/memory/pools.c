#include "scan/memory/pools.h"

#include "base/mangling.h"
#include "base/task.h"
#include "scan/memory/alias.h"
#include "scan/memory/exclusions.h"
#include "scan/memory/mapped_files.h"

#include <string.h>

/* A stop reads less than this in a few milliseconds. */
#define SMALLEST_BYTES (16 * MIB)
/* A pool with more pointers than this is left to the stop. */
#define MOST_WORDS MIB
#define ADDRESS_MASK (((uint64_t)1 << 47) - 1)

struct pool {
    const struct mapping *mapping;
    size_t first, end; /* of its words */
};

static _Atomic bool some_are_mapped, disturbed;
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest; /* around the pools that are being read */

static struct {
    bool was_tried;
    struct mappings mappings;
    uint64_t free_swap_units;
    size_t read_bytes;
    ARRAY_OF(struct pool) pools;
    ARRAY_OF(uint64_t) words;
} ahead;

void pools_disturb(struct range range)
{
    if (range.start < highest && range.end > lowest)
        disturbed = true;
}

bool pools_before_mapping(size_t bytes)
{
    if (bytes < SMALLEST_BYTES)
        return false;
    disturbed = some_are_mapped = true;
    return true;
}

bool pools_admit(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_SHARED_MEMORY && range_bytes(mapping->range) >= SMALLEST_BYTES;
}

struct sieve {
    struct range heap; /* with the byte after its end */
    struct mangling mangling;
    uintptr_t last_end, last_word;
    uint8_t seam[2 * sizeof(uint64_t)]; /* starts with the word before last_end */
    bool overflowed;
};

static void widen(void *hull, struct range range)
{
    struct range *all = hull;
    *all = (struct range){min_size(all->start, range.start), max_size(all->end, range.end + 1)};
}

static void keep(struct sieve *sieve, uint64_t word)
{
    if (word != sieve->last_word)
        sieve->overflowed |= ahead.words.count == MOST_WORDS || !array_push(&ahead.words, word);
    sieve->last_word = word;
}

/* The words that start at each of `count` bytes. */
static void sift_slowly(struct sieve *sieve, const uint8_t *bytes, size_t count)
{
    for (uint64_t word; count--; bytes++) {
        memcpy(&word, bytes, sizeof word);
        if (range_holds(sieve->heap, word & ADDRESS_MASK) ||
            range_holds(sieve->heap, mangling_undo(sieve->mangling, word)))
            keep(sieve, word);
    }
}

/* Bits 32 to 46 rule out nearly every word, as one quarter does a mangled one. So 16 places can be
 * tested at once. */
static void sift(void *argument, uintptr_t address, const void *start, size_t count)
{
    typedef uint16_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    struct sieve *sieve = argument;
    const uint8_t *bytes = start;
    if (exclusions_hold((struct range){address, address + count}))
        return;
    uint16_t low = (uint16_t)(sieve->heap.start >> 32),
             span = (uint16_t)((sieve->heap.end >> 32) - low);
    memcpy(sieve->seam + sizeof(uint64_t), bytes, sizeof(uint64_t));
    sift_slowly(sieve, sieve->seam, address == sieve->last_end ? sizeof(uint64_t) : 0);
    uint16_t steady = (uint16_t)(mangling_apply(sieve->mangling, 0) >>
                                 16 * mangling_steady_quarter(sieve->mangling));
    size_t at = 0;
    for (; at + 2 * sizeof(lanes) <= count; at += sizeof(lanes)) {
        lanes even = *(const lanes *)(bytes + at + 4), odd = *(const lanes *)(bytes + at + 5);
        lanes mangled = *(const lanes *)(bytes + at);
        halves hits = (halves)(((even & 0x7fff) - low <= span) | ((odd & 0x7fff) - low <= span) |
                               (mangled == steady));
        if (UNLIKELY(hits[0] | hits[1]))
            sift_slowly(sieve, bytes + at, sizeof(lanes));
    }
    sift_slowly(sieve, bytes + at, count - at - sizeof(uint64_t) + 1);
    memcpy(sieve->seam, bytes + count - sizeof(uint64_t), sizeof(uint64_t));
    sieve->last_end = address + count;
    ahead.read_bytes += count;
}

/* A block that the heap gains later can only be named by a page that is written later. */
static void read_pool(struct memory *memory, const struct mapping *mapping, void *buffer)
{
    struct sieve sieve = {.heap = {UINTPTR_MAX, 0}, .mangling = mangling_of_glibc()};
    memory->each_heap_range(widen, &sieve.heap);
    lowest = min_size(lowest, mapping->range.start);
    highest = max_size(highest, mapping->range.end);
    size_t first = ahead.words.count;
    if (alias_read(memory->world, mapping, mapping->range, buffer, sift, &sieve) &&
        !sieve.overflowed)
        (void)array_push(&ahead.pools, (struct pool){mapping, first, ahead.words.count});
}

size_t pools_read_ahead(struct memory *memory)
{
    TG_ASSERT(!memory_is_frozen(memory));
    if (ahead.was_tried || !some_are_mapped || !task_has_own_descriptors())
        return 0;
    ahead.was_tried = true;
    ahead.read_bytes = 0;
    disturbed = false;
    memory_open(memory);
    ahead.free_swap_units = memory->free_swap_units;
    void *buffer = own_map(WORLD_READ_BUFFER_BYTES);
    bool has_swap = memory->swap != SWAP_UNUSED;
    if (buffer && memory->pagemap >= 0 && !mapped_files_load(&ahead.mappings, has_swap)) {
        for (size_t i = 0; i < ahead.mappings.list.count; i++) {
            const struct mapping *mapping = &ahead.mappings.list.items[i];
            if (pools_admit(mapping) && !mapping->partly_swapped && !exclusions_cover(mapping))
                read_pool(memory, mapping, buffer);
        }
    }
    own_unmap(buffer);
    return ahead.read_bytes;
}

void pools_forget(void)
{
    ahead.was_tried = false;
    ahead.pools.count = 0;
    array_release(&ahead.words);
    lowest = UINTPTR_MAX;
    highest = 0;
}

static const struct pool *find(const struct memory *memory, const struct mapping *now)
{
    TG_ASSERT(memory_is_frozen(memory));
    if (!ahead.pools.count || disturbed || memory->free_swap_units != ahead.free_swap_units)
        return NULL;
    for (const struct pool *pool = ahead.pools.items; pool < ahead.pools.items + ahead.pools.count;
         pool++) {
        const struct mapping *then = pool->mapping;
        if (then->range.start == now->range.start && then->range.end == now->range.end &&
            then->offset == now->offset && then->device == now->device && then->inode == now->inode)
            return pool;
    }
    return NULL;
}

bool pools_cover(const struct memory *memory, const struct mapping *mapping)
{
    return find(memory, mapping);
}

void pools_visit_copies(const struct memory *memory, const struct mapping *mapping, root_fn *visit,
                        void *argument)
{
    const struct pool *pool = find(memory, mapping);
    if (!pool || pool->first == pool->end)
        return;
    struct range words = {(uintptr_t)(ahead.words.items + pool->first),
                          (uintptr_t)(ahead.words.items + pool->end)};
    visit(argument, &(struct root){words, ROOT_MAPPING, .is_copy = true, .name = mapping->name});
}
