/* The spans in which one marking thread has left small blocks waiting.
 *
 * To follow each pointer at once is to visit memory at random, at a fifth of its speed. So while
 * there is other work, a block that lies far away only gets MARK_WAITING, and its span joins this
 * queue. By its turn the span has often gathered many. [waiting-is-queued] Whoever makes a block
 * wait queues its span itself, so threads need not agree on anything. */
#pragma once

#include "base/bits.h"

struct backlog {
    /* By chunk: a bit for each line of its marks that may have a waiting block. 0 if not queued. */
    uint64_t *lines;
    uint32_t *ring; /* of chunks, with room for all of them */
    size_t ring_mask, taken, added;
};

static inline size_t backlog_ring_length(size_t chunks)
{
    return (size_t)2 << log2_floor(chunks);
}

static inline size_t backlog_bytes(size_t chunks)
{
    return chunks * sizeof(uint64_t) + backlog_ring_length(chunks) * sizeof(uint32_t);
}

/* In backlog_bytes() of zeroed memory. */
static inline struct backlog backlog_in(uint64_t *memory, size_t chunks)
{
    return (struct backlog){
        .lines = memory,
        .ring = (uint32_t *)(memory + chunks),
        .ring_mask = backlog_ring_length(chunks) - 1,
    };
}

static inline size_t backlog_count(const struct backlog *backlog)
{
    return backlog->added - backlog->taken;
}

static ALWAYS_INLINE void backlog_add(struct backlog *backlog, size_t chunk, uint64_t lines)
{
    uint64_t before = backlog->lines[chunk];
    backlog->lines[chunk] = before | lines;
    backlog->ring[backlog->added & backlog->ring_mask] = (uint32_t)chunk;
    backlog->added += !before;
}

/* The chunk that this many others are ahead of, or any chunk if there are fewer. */
static inline size_t backlog_peek(const struct backlog *backlog, size_t ahead)
{
    return backlog->ring[(backlog->taken + ahead) & backlog->ring_mask];
}

/* Takes out the span that has waited longest, and returns its lines. */
static inline uint64_t backlog_take(struct backlog *backlog, size_t *chunk)
{
    *chunk = backlog->ring[backlog->taken++ & backlog->ring_mask];
    uint64_t lines = backlog->lines[*chunk];
    backlog->lines[*chunk] = 0;
    return lines;
}
