/* One marking thread's private work: a queue of grey memory, and a backlog of spans. For the marker
 * and the scanner alone. Only its own thread touches a worker, and it shares by moving work to the
 * pool: when its queue is long, when another thread has none, and when its time is up. */
#pragma once

#include "collector/mark/backlog.h"
#include "collector/mark/marker.h"

enum {
    /* A batch of items is filtered, and then all its candidates are shaded. It ends with the item
     * that brings it to a slice's size, and a longer item is cut. */
    BATCH_ITEMS = 32,
    SLICE_BYTES = 4096,
    /* Successive slices overlap, for the sake of a pointer that lies across the cut. */
    OVERLAP_BYTES = 64,
    MOST_FOUND = 2 * SLICE_BYTES / 8 * 9 + 8,
    SPILL_ITEMS = 4096,
    /* The queue slides back to the start of its array once this many have left it. */
    SLIDE_ITEMS = 512,
    OPEN_SPANS = 64,
};

struct worker {
    struct marker *marker;
    /* The queue. An item is prefetched as it joins, so those ahead of it hide the wait. */
    struct grey *head, *tail;
    struct backlog backlog;
    size_t scanned_bytes;
    size_t most_scanned_bytes; /* a step or an assist ends here */
    size_t clock_at_bytes;     /* when to look at the deadline again */
    /* The chunks last taken from the backlog, by a hash. Their blocks do not wait. */
    uint32_t open[OPEN_SPANS];
    bool runs_fall; /* the last run of neighbours led to lower addresses */
    struct grey queue[2 * SPILL_ITEMS + 2 * SLIDE_ITEMS + MOST_FOUND + MOST_STATE_BYTES];
    uintptr_t found[MOST_FOUND];
    _Alignas(64) uint8_t buffer[WORLD_READ_BUFFER_BYTES];
    uint64_t backlog_memory[];
};

/* NULL when memory is exhausted. own_unmap() destroys it. */
struct worker *worker_create(struct marker *marker);

/* Scans until the queue is empty, and the backlog too if it is asked to. False if it stopped early,
 * leaving all its work in the pool. */
bool worker_drain(struct worker *worker, bool with_backlog);

/* Greys what any bytes point to. Those that the program has at an address are scanned eagerly,
 * draining the queue on the way. For a copy, the address is 0. */
void worker_scan_bytes(struct worker *worker, uintptr_t address, const uint8_t *bytes,
                       size_t count);

void worker_push(struct worker *worker, struct grey item);
void worker_push_careful(struct worker *worker, struct grey item);
void worker_push_traced(struct worker *worker, struct grey block);

/* Moves its work to the pool. */
void worker_share_all(struct worker *worker);

static inline size_t worker_depth(const struct worker *worker)
{
    return (size_t)(worker->tail - worker->head);
}
