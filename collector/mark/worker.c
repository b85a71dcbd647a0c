#include "collector/mark/worker.h"

#include "base/own.h"
#include "collector/mark/noise.h"
#include "collector/mark/scanner.h"

enum {
    CLOCK_EVERY_BYTES = 32 * KIB,
    LEAST_PIECE_BYTES = 256 * KIB,
    /* A piece costs a system call even if nothing in it was ever touched. */
    MOST_PIECES = 256,
    SHARED_SPANS = 512,
};

struct worker *worker_create(struct marker *marker)
{
    size_t chunks = marks_chunk_count(marker->marks);
    struct worker *worker = own_map(sizeof *worker + backlog_bytes(chunks));
    if (worker) {
        worker->marker = marker;
        worker->head = worker->tail = worker->queue;
        worker->backlog = backlog_in(worker->backlog_memory, chunks);
    }
    return worker;
}

static void add_to_pool(struct worker *worker, enum grey_kind kind, const struct grey *items,
                        size_t count)
{
    if (!pool_add(&worker->marker->pool, kind, items, count))
        world_fail(worker->marker->world, "no memory is left for the marker");
}

/* Moves the newest items to the pool. */
static void share_queue(struct worker *worker, size_t count)
{
    worker->tail -= count;
    add_to_pool(worker, GREY_PLAIN, worker->tail, count);
}

static void share_spans(struct worker *worker, size_t most)
{
    struct grey spans[SHARED_SPANS];
    size_t count = min_size(most, SHARED_SPANS);
    for (struct grey *span = spans; span < spans + count; span++)
        span->bytes = backlog_take(&worker->backlog, &span->start);
    add_to_pool(worker, GREY_SPANS, spans, count);
}

void worker_share_all(struct worker *worker)
{
    if (worker_depth(worker))
        share_queue(worker, worker_depth(worker));
    while (backlog_count(&worker->backlog))
        share_spans(worker, backlog_count(&worker->backlog));
}

static void make_room(struct worker *worker)
{
    if (UNLIKELY(worker_depth(worker) >= SPILL_ITEMS))
        share_queue(worker, worker_depth(worker) - SPILL_ITEMS / 2);
    size_t depth = worker_depth(worker);
    if (worker->head >= worker->queue + max_size(depth, SLIDE_ITEMS)) {
        worker->head = memmove(worker->queue, worker->head, depth * sizeof *worker->head);
        worker->tail = worker->head + depth;
    }
}

void worker_push(struct worker *worker, struct grey item)
{
    *worker->tail++ = item;
    make_room(worker);
}

void worker_push_careful(struct worker *worker, struct grey item)
{
    size_t step = max_size(LEAST_PIECE_BYTES, align_up(item.bytes / MOST_PIECES, CHUNK_BYTES));
    for (size_t done = 0; done < item.bytes; done += step) {
        size_t overlap = done ? OVERLAP_BYTES : 0;
        struct grey piece = {item.start + done - overlap,
                             min_size(step, item.bytes - done) + overlap};
        add_to_pool(worker, GREY_CAREFUL, &piece, 1);
    }
}

void worker_push_traced(struct worker *worker, struct grey block)
{
    add_to_pool(worker, GREY_TRACED, &block, 1);
}

static void feed_the_hungry(struct worker *worker)
{
    if (!atomic_load_explicit(&worker->marker->pool.hungry, memory_order_relaxed))
        return;
    if (backlog_count(&worker->backlog) > 1)
        share_spans(worker, backlog_count(&worker->backlog) / 2);
    else if (worker_depth(worker) > 1)
        share_queue(worker, worker_depth(worker) / 2);
}

static bool may_go_on(struct worker *worker)
{
    struct marker *marker = worker->marker;
    bool is_step = worker->most_scanned_bytes != SIZE_MAX;
    if (worker->scanned_bytes >= worker->most_scanned_bytes || world_failure(marker->world) ||
        (!is_step && marker->deadline_ns != OS_NO_DEADLINE && os_now_ns() > marker->deadline_ns)) {
        worker_share_all(worker);
        return false;
    }
    feed_the_hungry(worker);
    worker->clock_at_bytes =
        min_size(worker->scanned_bytes + CLOCK_EVERY_BYTES, worker->most_scanned_bytes);
    return true;
}

bool worker_drain(struct worker *worker, bool with_backlog)
{
    while (worker_depth(worker) || (with_backlog && backlog_count(&worker->backlog))) {
        if (worker->scanned_bytes >= worker->clock_at_bytes && !may_go_on(worker))
            return false;
        make_room(worker);
        if (worker->marker->marks->has_whole_words)
            scanner_scan_words(worker, with_backlog);
        else
            scanners[worker->marker->vectors].scan_queue(worker, with_backlog);
    }
    return true;
}

void worker_scan_bytes(struct worker *worker, uintptr_t address, const uint8_t *bytes, size_t count)
{
    bool eagerly = address;
    worker->scanned_bytes += count;
    while (count) {
        /* The last steps come from a copy, so as not to load beyond the end. */
        _Alignas(FILTER_STEP_BYTES) uint8_t last[2 * NOISE_LEAST_BYTES];
        bool is_last = count <= sizeof last - FILTER_STEP_BYTES;
        size_t length =
            is_last ? count : min_size(align_down(count, FILTER_STEP_BYTES), SLICE_BYTES);
        /* A tail that is too short to be sifted would let chance matches through. */
        if (length < count && count - length < NOISE_LEAST_BYTES - OVERLAP_BYTES)
            length = align_down(count + OVERLAP_BYTES - NOISE_LEAST_BYTES, FILTER_STEP_BYTES);
        if (is_last)
            memset(last + count, 0, FILTER_STEP_BYTES);
        const uint8_t *slice = is_last ? memcpy(last, bytes, count) : bytes;
        scanners[worker->marker->vectors].scan_bytes(worker, address, slice, length);
        eagerly = eagerly && worker_drain(worker, false);
        make_room(worker);
        if (length == count)
            return;
        address += address ? length - OVERLAP_BYTES : 0;
        bytes += length - OVERLAP_BYTES;
        count -= length - OVERLAP_BYTES;
    }
}
