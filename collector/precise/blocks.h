/* The heap's memory, as blocks of 64 KiB in a few mappings that are called regions. This knows
 * which blocks are free and which are resident, and nothing of objects.
 *
 * Changes need the heap's lock, or in a collection the team's. Regions go only while all else is
 * stopped, so finding a block needs no lock. */
#pragma once

#include <stdatomic.h>

#include "tracegc/precise.h"

enum { BLOCK_BYTES = TRACEGC_LOOP_BLOCK_BYTES, BYTES_PER_PIN_BYTE = 32 };

enum block_state {
    BLOCK_COLD, /* free, zero, and not resident */
    BLOCK_WARM, /* free and resident */
    BLOCK_USED,
    BLOCK_QUARANTINED,
    BLOCK_YOUNG, /* added to any of those, for a block of the nursery */
    BLOCK_STATES = 2 * BLOCK_YOUNG
};

enum block_kind {
    BLOCK_EMPTY,
    BLOCK_MOVABLE, /* small objects */
    BLOCK_FIXED,   /* small objects that never move */
    BLOCK_LARGE,   /* the first block of a large object */
    BLOCK_TAIL     /* a later one */
};

struct block {
    struct region *region;
    struct block *next; /* among the recyclable, the gray or the quarantined */
    union {
        struct {
            size_t bytes;        /* of a large object's pages, or of what the last sweep kept */
            tracegc_value value; /* of a large object that has been reached */
        };
        struct {
            uint64_t since; /* the collection that put the block in quarantine */
            uintptr_t label;
        };
    };
    _Atomic uint64_t lease; /* of the worker that last claimed it: see team.h */
    size_t count;           /* of the blocks that were taken together with this first one */
    unsigned char kind;
    bool dirty;           /* was warm when it was taken */
    bool aged;            /* is a large object that has survived a collection */
    bool condemned;       /* this collection judges its objects */
    bool moves;           /* and copies those that survive */
    _Atomic bool reached; /* and has reached one. Until then the marks mean nothing. */
};

struct region {
    struct region *older, *newer;
    char *start;
    size_t count;
    struct block *blocks;
    struct tracegc_marks *marks;
    _Atomic unsigned char *pins;
    size_t counts[BLOCK_STATES];
    size_t lowest[BLOCK_STATES]; /* no block before this one has that state */
    unsigned char states[];
};

struct blocks {
    struct region *oldest;
    struct region *_Atomic newest; /* released to precise_blocks_region */
    size_t count;
    size_t counts[BLOCK_STATES];
    bool dense; /* worth huge pages */
};

void precise_blocks_free(struct blocks *blocks);

/* Maps a region of `wanted` blocks, or as few as `needed` if the system refuses. */
bool precise_blocks_grow(struct blocks *blocks, size_t needed, size_t wanted);
/* The first of `count` free blocks in a row, warm if possible, or NULL. */
struct block *precise_blocks_search(struct blocks *blocks, size_t count, bool young);
void precise_blocks_take(struct blocks *blocks, struct block *first, size_t count,
                         enum block_kind kind);
/* Gives a state other than BLOCK_USED to all the blocks that were taken with `first`. */
void precise_blocks_release(struct blocks *blocks, struct block *first, enum block_state state);
void precise_blocks_set_young(struct blocks *blocks, struct block *first, size_t count, bool young);
/* Counts the first cold old block as warm, for the caller to make it so. Returns it, or NULL. */
char *precise_blocks_warm(struct blocks *blocks);
/* Gives back the pages of all but `kept` of the warm blocks. */
void precise_blocks_trim(struct blocks *blocks, size_t kept);
/* Unmaps the regions that are all cold. */
void precise_blocks_shrink(struct blocks *blocks);

/* Young or not. */
static inline size_t precise_blocks_count(const struct blocks *blocks, enum block_state state)
{
    return blocks->counts[state] + blocks->counts[state | BLOCK_YOUNG];
}

/* The region around an address, or NULL. */
static inline struct region *precise_blocks_region(const struct blocks *blocks, uintptr_t address)
{
    struct region *region = atomic_load_explicit(&blocks->newest, memory_order_acquire);
    /* Regions grow geometrically, so most addresses are in the last two. */
    while (region && (address - (uintptr_t)region->start) / BLOCK_BYTES >= region->count)
        region = region->older;
    return region;
}

/* The block around an address, or NULL. Its `region` is set once it has been taken or searched. */
static inline struct block *precise_blocks_find(const struct blocks *blocks, uintptr_t address)
{
    const struct region *region = precise_blocks_region(blocks, address);
    return region ? &region->blocks[(address - (uintptr_t)region->start) / BLOCK_BYTES] : NULL;
}

/* Whether an object can begin at an address in the block. */
static inline bool precise_block_may_hold(const struct block *block, uintptr_t address)
{
    return block->kind == BLOCK_MOVABLE || block->kind == BLOCK_FIXED ||
           (block->kind == BLOCK_LARGE && address % BLOCK_BYTES == 0);
}

static inline size_t precise_block_index(const struct block *block)
{
    return (size_t)(block - block->region->blocks);
}

static inline char *precise_block_start(const struct block *block)
{
    return block->region->start + precise_block_index(block) * BLOCK_BYTES;
}

static inline struct tracegc_marks *precise_block_marks(const struct block *block)
{
    return &block->region->marks[precise_block_index(block)];
}
