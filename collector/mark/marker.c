#include "collector/mark/marker.h"

#include "base/own.h"
#include "collector/mark/worker.h"

enum { DRIVER = 0, ASSISTANT = MOST_MARKING_THREADS, TAKEN_ITEMS = 256, TAKEN_IN_A_STEP = 32 };

static struct worker *worker_at(struct marker *marker, unsigned index)
{
    if (!marker->workers[index])
        marker->workers[index] = worker_create(marker);
    return marker->workers[index];
}

bool marker_begin(struct marker *marker, struct marks *marks, struct world *world)
{
    marker->marks = marks;
    marker->world = world;
    marker->filter = filter_for(marks->heap);
    marker->vectors = arch_vectors();
    marker->deadline_ns = OS_NO_DEADLINE;
    atomic_store_explicit(&marker->scanned_bytes, 0, memory_order_relaxed);
    return worker_at(marker, DRIVER);
}

void marker_end(struct marker *marker)
{
    for (size_t i = 0; i < COUNT_OF(marker->workers); i++) {
        own_unmap(marker->workers[i]);
        marker->workers[i] = NULL;
    }
    pool_release(&marker->pool);
}

void marker_add_root(struct marker *marker, const struct root *root)
{
    struct worker *driver = marker->workers[DRIVER];
    size_t bytes = range_bytes(root->range);
    if (root->is_copy)
        worker_scan_bytes(driver, 0, (const uint8_t *)root->range.start, bytes);
    else
        worker_push_careful(driver, (struct grey){root->range.start, bytes});
}

void marker_add_pointer(struct marker *marker, uintptr_t address)
{
    worker_scan_bytes(marker->workers[DRIVER], 0, (const uint8_t *)&address, sizeof address);
}

void marker_add_traced(struct marker *marker, struct range block)
{
    worker_push_traced(marker->workers[DRIVER], (struct grey){block.start, range_bytes(block)});
}

struct tracegc_marker *marker_of_driver(struct marker *marker)
{
    return (struct tracegc_marker *)marker->workers[DRIVER];
}

void marker_visit(struct tracegc_marker *thread, uintptr_t address)
{
    struct worker *worker = (struct worker *)thread;
    if (marks_is_white(worker->marker->marks, address % ((uintptr_t)1 << FILTER_ADDRESS_BITS)))
        worker_scan_bytes(worker, 0, (const uint8_t *)&address, sizeof address);
}

void marker_visit_range(struct tracegc_marker *thread, struct range range)
{
    worker_push_careful((struct worker *)thread, (struct grey){range.start, range_bytes(range)});
}

/* A white block will be scanned whole if it is ever reached, and a free one holds nothing. */
static bool needs_rescan(const struct marker *marker, const slot_state *state, uintptr_t start)
{
    return (state_load(state) & SLOT_LIVE_BIT) && !marks_is_white(marker->marks, start);
}

static void add_written_part(struct marker *marker, struct range block, struct range written)
{
    struct range part = range_overlap(
        block, (struct range){written.start - OVERLAP_BYTES, written.end + OVERLAP_BYTES});
    worker_push_careful(marker->workers[DRIVER], (struct grey){part.start, range_bytes(part)});
}

static void add_written_slots(struct marker *marker, const struct span *span, uintptr_t span_start,
                              struct range written)
{
    const struct size_class *class = &size_classes[span->size_class];
    size_t bytes = class->slot_bytes;
    size_t first = size_class_index(class->reciprocal, written.start - span_start);
    size_t end = min_size(size_class_index(class->reciprocal, written.end - 1 - span_start) + 1,
                          class->slots);
    while (first < end) {
        size_t last = first;
        while (last < end && needs_rescan(marker, &span->states[last], span_start + last * bytes))
            last++;
        struct range run = {span_start + first * bytes, span_start + last * bytes};
        if (span->type >= FIRST_TRACED_TYPE)
            for (uintptr_t block = run.start; block < run.end; block += bytes)
                marker_add_traced(marker, (struct range){block, block + bytes});
        else if (last > first && bytes > os_page_bytes())
            add_written_part(marker, run, written);
        else if (last > first)
            worker_push(marker->workers[DRIVER], (struct grey){run.start, range_bytes(run)});
        first = last + 1;
    }
}

/* The program may be making or freeing a large span here meanwhile. Then whatever it goes on to
 * write is reported again, so a stale view of that span loses nothing. */
void marker_add_written(struct marker *marker, struct heap *heap, struct range range)
{
    TG_ASSERT(heap_layout_is_held(heap));
    range = range_overlap(range, heap_range(heap));
    for (uintptr_t at = range.start, end; at < range.end; at = end) {
        const struct span *chunk = &heap->spans[(at - heap->base) >> CHUNK_SHIFT];
        enum span_kind kind = span_kind(chunk);
        end = align_down(at, CHUNK_BYTES) + CHUNK_BYTES;
        if (kind < SPAN_SLOTS || marks_skip(marker->marks, &heap->spans[chunk->first]))
            continue;
        const struct span *span = &heap->spans[chunk->first];
        struct range whole = span_range(heap, span);
        if (!range_holds(whole, at))
            continue;
        struct range written = range_overlap(range, (struct range){at, whole.end});
        bool is_scanned = type_is_scanned(&heap->types, span->type);
        if (kind == SPAN_SLOTS && (is_scanned || span->type >= FIRST_TRACED_TYPE))
            add_written_slots(marker, span, whole.start, written);
        else if (is_scanned && needs_rescan(marker, &span->large_state, whole.start))
            add_written_part(marker, whole, written);
        /* A span that is being freed may claim chunks that are another's by now. */
        while (end < written.end && span_kind(++chunk) == kind && chunk->first == span->first)
            end += CHUNK_BYTES;
    }
}

static void scan_read_bytes(void *worker, uintptr_t address, const void *bytes, size_t count)
{
    worker_scan_bytes(worker, address, bytes, count);
}

/* The blocks lie where the queue goes on. */
static NOINLINE void trace_taken(struct worker *worker, size_t count)
{
    struct marker *marker = worker->marker;
    struct grey blocks[TAKEN_ITEMS];
    memcpy(blocks, worker->tail, count * sizeof *blocks);
    for (struct grey *block = blocks; block < blocks + count; block++) {
        struct range range = {block->start, block->start + block->bytes};
        worker->scanned_bytes += block->bytes;
        *block = (struct grey){0}; /* this may be the program's stack */
        marker->trace(marker->trace_argument, range, (struct tracegc_marker *)worker);
    }
}

/* Takes one share of the pool's work, and does all of it but the backlog. The worker is then a
 * holder, unless the pool had nothing for it. */
static bool take_share(struct worker *worker, bool may_read)
{
    struct marker *marker = worker->marker;
    enum grey_kind kind;
    size_t most = worker->most_scanned_bytes == SIZE_MAX ? TAKEN_ITEMS : TAKEN_IN_A_STEP;
    size_t count = pool_take(&marker->pool, worker->tail, most, may_read, &kind);
    if (!count)
        return false;
    if (kind == GREY_PLAIN) {
        worker->tail += count;
    } else if (kind == GREY_SPANS) {
        for (const struct grey *span = worker->tail; span < worker->tail + count; span++)
            backlog_add(&worker->backlog, span->start, span->bytes);
    } else if (kind == GREY_TRACED) {
        trace_taken(worker, count);
    } else {
        struct range range = {worker->tail->start, worker->tail->start + worker->tail->bytes};
        marker->world->methods->read(marker->world, range, worker->buffer, scan_read_bytes, worker);
    }
    worker_drain(worker, false);
    return true;
}

static bool has_time(const struct marker *marker)
{
    return !world_failure(marker->world) &&
           (marker->deadline_ns == OS_NO_DEADLINE || os_now_ns() <= marker->deadline_ns);
}

/* False if the pool has no work for this worker. The backlog comes last, since the longer a span
 * waits, the more of its blocks are scanned in one visit. */
static bool work_once(struct worker *worker, bool may_read)
{
    struct marker *marker = worker->marker;
    if (!take_share(worker, may_read))
        return false;
    while (worker->most_scanned_bytes == SIZE_MAX && backlog_count(&worker->backlog) &&
           has_time(marker) && take_share(worker, may_read))
        pool_done(&marker->pool);
    worker_drain(worker, true);
    pool_done(&marker->pool);
    return true;
}

static void begin_work(struct worker *worker, size_t budget_bytes)
{
    worker_share_all(worker);
    worker->scanned_bytes = worker->clock_at_bytes = 0;
    worker->most_scanned_bytes = budget_bytes;
}

static void end_work(struct worker *worker)
{
    atomic_fetch_add_explicit(&worker->marker->scanned_bytes, worker->scanned_bytes,
                              memory_order_relaxed);
}

static void drain_on_this_thread(void *argument)
{
    struct marker *marker = argument;
    struct worker *worker = worker_at(marker, atomic_fetch_add(&marker->next_worker, 1));
    if (!worker)
        return;
    begin_work(worker, SIZE_MAX);
    while (has_time(marker) && (work_once(worker, true) || pool_await(&marker->pool)))
        continue;
    end_work(worker);
}

bool marker_drain(struct marker *marker, unsigned threads, uint64_t deadline_ns)
{
    begin_work(marker->workers[DRIVER], SIZE_MAX);
    marker->deadline_ns = deadline_ns;
    atomic_store(&marker->next_worker, DRIVER);
    marker->world->methods->parallel(marker->world, (unsigned)min_size(threads, ASSISTANT),
                                     drain_on_this_thread, marker);
    return !world_failure(marker->world) && !pool_await(&marker->pool);
}

static bool work_within(struct worker *worker, size_t budget_bytes, bool may_read)
{
    bool worked = false;
    begin_work(worker, budget_bytes);
    while (worker->scanned_bytes < budget_bytes && !world_failure(worker->marker->world) &&
           work_once(worker, may_read))
        worked = true;
    end_work(worker);
    return worked;
}

bool marker_step(struct marker *marker, size_t budget_bytes)
{
    return work_within(marker->workers[DRIVER], budget_bytes, true);
}

bool marker_assist(struct marker *marker, size_t budget_bytes)
{
    struct worker *worker = worker_at(marker, ASSISTANT);
    if (!worker)
        return false;
    if (work_within(worker, budget_bytes, false))
        return true;
    /* Asks the others to share, and gives them a moment. */
    return pool_await(&marker->pool) && work_within(worker, budget_bytes, false);
}
