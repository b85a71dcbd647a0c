#include "collector/precise/worker.h"

#include <string.h>
#include <sys/param.h>

#include "collector/precise/sweep.h"
#include "collector/precise/verify.h"

enum {
    /* The stack's room beyond what the objects need: for a batch, and for what has left it. */
    SPARE_BYTES = sizeof(struct worker_memory) + 4 * WORKER_BATCH_SLOTS * sizeof(void *),
    RETAINED_BYTES = 256 << 10
};

static void loop_through_pointers(struct tracegc_cycle *cycle, void *slot)
{
    /* A copy, so that the compiler need not read the functions anew after every store. */
    const struct tracegc_model model = precise_worker_of(cycle->worker)->heap->model;
    tracegc_loop_run(cycle, &model, slot);
}

/* Given zeroes and no slot, the loop of the first release does nothing. */
void precise_worker_choose_loop(struct worker *worker)
{
    struct tracegc_model *model = &worker->heap->model;
    if (model->copy)
        model->copy(&worker->cycle, NULL);
    if (worker->cycle.version != TRACEGC_LOOP_VERSION)
        model->copy = loop_through_pointers;
}

bool precise_worker_reserve(struct worker *worker, size_t bytes)
{
    if (bytes + SPARE_BYTES <= worker->memory_bytes)
        return true;
    /* Asks for a margin, so that a growing heap remaps seldom, and settles for none. */
    for (size_t margin = bytes / 2 + RETAINED_BYTES;; margin /= 4) {
        size_t memory_bytes = precise_os_page_ceil(bytes + SPARE_BYTES + margin);
        struct worker_memory *memory = precise_os_map_sparse(memory_bytes);
        if (memory) {
            precise_worker_free(worker);
            worker->memory = memory;
            worker->memory_bytes = memory_bytes;
        }
        if (memory || margin < BLOCK_BYTES)
            return memory != NULL;
    }
}

void precise_worker_free(struct worker *worker)
{
    precise_os_unmap(worker->memory, worker->memory_bytes);
}

static void set_range(struct tracegc_cycle *cycle, const struct precise_heap *heap)
{
    uintptr_t start = heap->nursery.start, end = start + heap->nursery.bytes;
    if (heap->full) {
        start = UINTPTR_MAX;
        for (const struct region *region = heap->blocks.oldest; region; region = region->newer) {
            start = MIN(start, (uintptr_t)region->start);
            end = MAX(end, (uintptr_t)region->start + region->count * BLOCK_BYTES);
        }
    }
    cycle->start = start;
    cycle->bytes = MAX(start, end) - start;
}

void precise_worker_begin(struct worker *worker)
{
    struct tracegc_cycle *cycle = &worker->cycle;
    struct worker_memory *memory = worker->memory;
    cycle->worker = (struct tracegc_heap *)worker;
    cycle->order = worker->heap->options.order;
    set_range(cycle, worker->heap);
    cycle->bottom = cycle->top = memory->stack;
    cycle->end = (void **)((char *)memory + worker->memory_bytes);
    worker->feeder =
        (struct tracegc_tracer){memory->batch, memory->batch + WORKER_BATCH_SLOTS, cycle->worker};
    worker->cannot_copy = false;
    cycle->cursor = worker->buffer.cursor;
    cycle->limit = worker->buffer.limit;
}

static void count_copies(struct worker *worker)
{
    worker->copied_bytes += (size_t)(worker->cycle.cursor - worker->buffer.cursor);
    worker->buffer.cursor = worker->cycle.cursor;
}

size_t precise_worker_end(struct worker *worker)
{
    const struct precise_heap *heap = worker->heap;
    count_copies(worker);
    size_t bytes = worker->copied_bytes;
    worker->copied_bytes = 0;
    if (heap->full && precise_heap_used_bytes(heap) > RETAINED_BYTES)
        precise_os_discard((char *)worker->memory + RETAINED_BYTES,
                           worker->memory_bytes - RETAINED_BYTES);
    return bytes;
}

struct tracegc_tracer precise_worker_root_tracer(struct worker *worker)
{
    return (struct tracegc_tracer){.heap = (struct tracegc_heap *)worker};
}

void precise_worker_forbid_copies(struct worker *worker, bool forbidden)
{
    worker->cannot_copy = forbidden;
    worker->cycle.limit = forbidden ? worker->cycle.cursor : worker->buffer.limit;
}

static void loop(struct worker *worker, void *slot, size_t steps)
{
    worker->cycle.steps = steps;
    worker->in_loop = true;
    worker->heap->model.copy(&worker->cycle, slot);
    worker->in_loop = false;
}

void precise_worker_push(struct worker *worker, void *const *slots, size_t count)
{
    bool reversed = worker->cycle.order == TRACEGC_DEPTH_FIRST;
    void **top = worker->cycle.top;
    for (size_t index = 0; index < count; index++)
        top[index] = slots[reversed ? count - 1 - index : index];
    worker->cycle.top = top + count;
}

/* Keeps the pages touched in proportion to the most slots that ever wait. */
static void slide_down(struct worker *worker)
{
    struct tracegc_cycle *cycle = &worker->cycle;
    size_t waiting = precise_worker_waiting(worker);
    if ((size_t)(cycle->bottom - worker->memory->stack) > waiting) {
        cycle->bottom = memcpy(worker->memory->stack, cycle->bottom, waiting * sizeof(void *));
        cycle->top = cycle->bottom + waiting;
    }
}

/* Where most slots lead far away, tracing waits for memory unless it looks ahead. That gives up the
 * order of the copies, which only the copying mode promises. */
static void take_steps(struct worker *worker)
{
    struct tracegc_cycle *cycle = &worker->cycle;
    worker->delays = worker->misses > WORKER_STEPS / 8 &&
                     precise_worker_waiting(worker) > 2 * WORKER_DELAYED_SLOTS &&
                     worker->heap->options.mode == TRACEGC_IN_PLACE &&
                     cycle->order == TRACEGC_DEPTH_FIRST;
    worker->misses = 0;
    /* A slot that has waited long, or was posted, has left the caches too. */
    size_t count = worker->delays ? MIN(precise_worker_waiting(worker), WORKER_STEPS) : 0;
    for (void **next = cycle->top - count; next < cycle->top; next++)
        __builtin_prefetch(*next);
    loop(worker, cycle->order == TRACEGC_DEPTH_FIRST ? *--cycle->top : *cycle->bottom++,
         WORKER_STEPS);
    for (size_t index = 0; worker->delays && index < WORKER_DELAYED_SLOTS; index++) {
        if (worker->delayed[index])
            *cycle->top++ = worker->delayed[index];
        worker->delayed[index] = NULL;
    }
    worker->delays = false;
}

static void drain(struct worker *worker)
{
    struct tracegc_cycle *cycle = &worker->cycle;
    void **batch = worker->memory->batch;
    precise_worker_push(worker, batch, (size_t)(worker->feeder.top - batch));
    worker->feeder.top = batch;
    while (cycle->top != cycle->bottom) {
        take_steps(worker);
        slide_down(worker);
        precise_team_exchange(worker, WORKER_STEPS - cycle->steps);
    }
}

void precise_worker_feed(struct worker *worker, void *slot)
{
    if (worker->feeder.top == worker->feeder.end)
        drain(worker);
    *worker->feeder.top++ = slot;
}

void precise_worker_run(struct worker *worker)
{
    for (drain(worker); worker->gray; drain(worker)) {
        const struct block *large = worker->gray;
        worker->gray = large->next;
        precise_heap_trace(worker->heap, &worker->feeder, large->value);
    }
}

void tracegc_visit_slow(struct tracegc_heap *tracers_heap, void *slot)
{
    struct worker *worker = precise_worker_of(tracers_heap);
    if (worker->heap->verifier) {
        precise_verify_slot(worker->heap, slot);
    } else if (worker->in_loop) {
        precise_os_die("a trace function visited more slots than its object has");
    } else if (worker->feeder.top == worker->feeder.end) {
        precise_worker_feed(worker, slot);
    } else {
        worker->root_count++;
        loop(worker, slot, 1);
    }
}

static void reach_large(struct worker *worker, struct block *block, void *slot, tracegc_value value)
{
    uintptr_t address = value & ~worker->heap->model.tag_mask;
    if (address % BLOCK_BYTES)
        return;
    if (precise_nursery_holds(&worker->heap->nursery, address))
        tracegc_loop_remember(worker->cycle.worker, slot);
    if (atomic_load_explicit(&block->reached, memory_order_relaxed) ||
        atomic_exchange_explicit(&block->reached, true, memory_order_relaxed))
        return;
    block->value = value;
    block->next = worker->gray;
    worker->gray = block;
    tracegc_reach_slow(worker->cycle.worker, address);
}

/* Starts to fetch all that reaching the slot's object will read. Returns an earlier slot. */
static void *delay(struct worker *worker, void *slot, uintptr_t address)
{
    const struct region *region = precise_blocks_region(&worker->heap->blocks, address);
    if (region) {
        size_t index = (address - (uintptr_t)region->start) / BLOCK_BYTES;
        __builtin_prefetch(&region->blocks[index]);
        __builtin_prefetch(&region->marks[index]);
        __builtin_prefetch(tracegc_loop_bits(&region->marks[index], address));
    }
    void **place = &worker->delayed[worker->misses % WORKER_DELAYED_SLOTS];
    void *earlier = *place;
    *place = slot;
    return earlier;
}

void *tracegc_loop_miss(struct tracegc_heap *tracers_heap, void *slot, tracegc_value value)
{
    struct worker *worker = precise_worker_of(tracers_heap);
    struct precise_heap *heap = worker->heap;
    worker->misses++;
    if (worker->delays) {
        slot = delay(worker, slot, value & ~heap->model.tag_mask);
        if (!slot)
            return NULL;
        value = __atomic_load_n((tracegc_slot *)slot, __ATOMIC_RELAXED);
    }
    uintptr_t address = value & ~heap->model.tag_mask;
    struct block *block = precise_blocks_find(&heap->blocks, address);
    struct tracegc_marks *marks = NULL;
    if (block && block->condemned) {
        if (block->kind == BLOCK_LARGE) {
            reach_large(worker, block, slot, value);
            return NULL;
        }
        if (!precise_team_claim(worker, block, slot))
            return NULL;
        marks = precise_sweep_marks(heap, block);
    }
    *tracegc_loop_cached(&worker->cycle, address) =
        (struct tracegc_cached_block){address / BLOCK_BYTES, marks};
    return slot;
}

bool tracegc_loop_refill(struct tracegc_heap *tracers_heap, size_t bytes)
{
    struct worker *worker = precise_worker_of(tracers_heap);
    struct precise_heap *heap = worker->heap;
    if (bytes > BLOCK_BYTES)
        precise_os_die("the model's size function gave more bytes than were allocated");
    if (worker->cannot_copy)
        return false;
    count_copies(worker);
    if (!precise_buffer_fit(&worker->buffer, bytes)) {
        precise_team_lock(&heap->team);
        worker->cannot_copy = !precise_space_refill(heap, &worker->buffer, STOCK_OLD, bytes);
        precise_team_unlock(&heap->team);
    }
    worker->cycle.cursor = worker->buffer.cursor;
    worker->cycle.limit = worker->buffer.limit;
    return !worker->cannot_copy;
}

void tracegc_loop_remember(struct tracegc_heap *tracers_heap, void *slot)
{
    precise_roots_keep_remembering(precise_worker_of(tracers_heap)->heap, slot);
}
