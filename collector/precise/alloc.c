/* What tracegc_new does when the cursor meets the limit: zero more of the thread's buffer, or take
 * the lock for more memory, or collect, ever harder, until the object fits. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "collector/precise/cycle.h"

/* Memory is zeroed a window at a time, and fetched two windows ahead while the program works. That
 * is a tenth faster on binary-trees than larger windows and no prefetch. */
enum { WINDOW_BYTES = 1 << 10, PREFETCH_AHEAD_BYTES = 2 * WINDOW_BYTES, CACHE_LINE_BYTES = 64 };

/* Telling the preloaded library takes its lock. */
enum { NOTE_EVERY_BYTES = 64 << 10 };

/* In a small heap one compaction may gain only a part of a block. */
enum { MAX_VAIN_COMPACTIONS = 6 };

struct request {
    uintptr_t tag;
    size_t bytes;
    enum block_kind kind;
    enum effort spent;   /* the hardest collection that has been run for it */
    struct block *large; /* once it has been met with a large object */
};

static void count_allocated(struct precise_heap *heap, size_t bytes)
{
    heap->sizing.unnoted_bytes += bytes;
    if (heap->sizing.unnoted_bytes >= NOTE_EVERY_BYTES) {
        heap->sizing.unnoted_bytes = 0;
        precise_heap_note_totals(heap);
    }
}

/* The buffer and the allowance both have `bytes`. */
static inline void *open_window(struct thread *thread, size_t bytes)
{
    char *object = thread->buffer.cursor;
    size_t window_bytes = MIN(bytes + WINDOW_BYTES, thread->allowed_bytes);
    window_bytes = MIN(window_bytes, (size_t)(thread->buffer.limit - object));
    thread->allowed_bytes -= window_bytes;
    thread->public.cursor = object + bytes;
    thread->public.limit = thread->buffer.cursor = object + window_bytes;
    memset(object, 0, window_bytes);
    if (window_bytes >= WINDOW_BYTES) {
#pragma GCC unroll 16
        for (size_t offset = 0; offset < WINDOW_BYTES; offset += CACHE_LINE_BYTES)
            __builtin_prefetch(object + bytes + PREFETCH_AHEAD_BYTES + offset, 1);
    }
    return object;
}

/* [stack-held] */
static bool can_trace(struct precise_heap *heap, size_t more_bytes)
{
    return precise_worker_reserve(heap->team.workers, precise_heap_small_bytes(heap) + more_bytes);
}

static void *try_movable(struct thread *thread, const struct request *request)
{
    struct precise_heap *heap = thread->heap;
    size_t bytes = request->bytes, room = precise_sizing_room(heap);
    if (bytes > (request->spent >= EFFORT_FULL ? precise_sizing_limit_room(heap, true) : room))
        return NULL;
    /* These modes must see every allocation, so they leave the inline path no room. */
    if (heap->options.debug & (TRACEGC_DEBUG_STRESS | TRACEGC_DEBUG_VERIFY))
        room = 0;
    size_t allowed_bytes = MAX(bytes, MIN(room / heap->threads.count, BLOCK_BYTES) & ~(size_t)7);
    enum stock stock = precise_heap_has_nursery(heap) ? STOCK_YOUNG : STOCK_OLD;
    if (!can_trace(heap, allowed_bytes) ||
        !(precise_buffer_fit(&thread->buffer, bytes) ||
          precise_space_refill(heap, &thread->buffer, stock, bytes)))
        return NULL;
    precise_thread_allow(thread, allowed_bytes);
    count_allocated(heap, allowed_bytes);
    return open_window(thread, bytes);
}

static void *take_fixed(struct precise_heap *heap, size_t bytes)
{
    struct buffer *buffer = &heap->space.fixed;
    if (!can_trace(heap, bytes) || !(precise_buffer_fit(buffer, bytes) ||
                                     precise_space_refill(heap, buffer, STOCK_FIXED, bytes)))
        return NULL;
    heap->space.old.fixed_bytes += bytes;
    buffer->cursor += bytes;
    return memset(buffer->cursor - bytes, 0, bytes);
}

static void *take_large(struct precise_heap *heap, struct request *request, bool young)
{
    request->large = precise_space_take_large(heap, precise_os_page_ceil(request->bytes), young);
    return request->large ? precise_block_start(request->large) : NULL;
}

static void *try_old(struct precise_heap *heap, struct request *request)
{
    bool collected = request->spent >= EFFORT_FULL;
    if (!collected && precise_sizing_passes_goal(heap, request->bytes))
        return NULL;
    if (precise_heap_has_nursery(heap) && !precise_table_reserve(&heap->roots.newborn, 1))
        return NULL;
    void *object = request->kind == BLOCK_LARGE ? take_large(heap, request, false)
                                                : take_fixed(heap, request->bytes);
    if (object && precise_heap_has_nursery(heap))
        precise_table_add(&heap->roots.newborn, (uintptr_t)object | request->tag);
    /* Only now does the object count as live: a refused request must not raise the goal. */
    if (object && collected)
        precise_sizing_plan(heap, true);
    return object;
}

static void *try_unmovable(struct precise_heap *heap, struct request *request)
{
    bool large = request->kind == BLOCK_LARGE;
    size_t bytes = large ? precise_os_page_ceil(request->bytes) : request->bytes;
    if (bytes > precise_sizing_limit_room(heap, false))
        return NULL;
    /* External memory brings on a collection whatever is allocated next. */
    if (!request->spent && heap->sizing.new_external_bytes && !precise_sizing_room(heap))
        return NULL;
    void *object = NULL;
    if (large && precise_nursery_admits(heap, bytes)) {
        object = take_large(heap, request, true);
        if (!object && !request->spent)
            return NULL;
        heap->nursery.cramped |= !object;
    }
    if (!object)
        object = try_old(heap, request);
    if (object)
        count_allocated(heap, bytes);
    return object;
}

static void *try_once(struct thread *thread, struct request *request)
{
    precise_thread_refund(thread);
    return request->kind == BLOCK_MOVABLE ? try_movable(thread, request)
                                          : try_unmovable(thread->heap, request);
}

/* The lock is held from the end of the collection, so no other thread takes the room first. */
static void *collect_and_try(struct thread *thread, struct request *request, enum effort effort)
{
    request->spent = precise_cycle_run(thread, effort);
    return try_once(thread, request);
}

/* For when there is room enough in bytes, and what is missing is whole blocks. */
static void *compact_until_it_fits(struct thread *thread, struct request *request)
{
    struct precise_heap *heap = thread->heap;
    size_t fewest = SIZE_MAX;
    for (int in_vain = 0; in_vain < MAX_VAIN_COMPACTIONS; in_vain++) {
        if (heap->options.mode != TRACEGC_IN_PLACE ||
            request->bytes > precise_sizing_limit_room(heap, false))
            break;
        void *object = collect_and_try(thread, request, EFFORT_COMPACT);
        if (object)
            return object;
        size_t used = precise_blocks_count(&heap->blocks, BLOCK_USED);
        in_vain = used < fewest ? 0 : in_vain;
        fewest = MIN(fewest, used);
    }
    return NULL;
}

static void *collect_until_it_fits(struct thread *thread, struct request *request)
{
    struct precise_heap *heap = thread->heap;
    void *object = try_once(thread, request);
    while (!object && precise_thread_yield(thread))
        object = try_once(thread, request);
    if (!object && !precise_sizing_passes_goal(heap, 0))
        object = collect_and_try(thread, request, EFFORT_YOUNG);
    if (!object && request->spent < EFFORT_FULL)
        object = collect_and_try(thread, request, EFFORT_FULL);

    return object ? object : compact_until_it_fits(thread, request);
}

static void *new_locked(struct thread *thread, struct request *request)
{
    struct precise_heap *heap = thread->heap;
    precise_thread_yield(thread);
    if (heap->options.debug & TRACEGC_DEBUG_STRESS) {
        /* The first relies on the barriers, and the second moves the old objects too. */
        if (precise_heap_has_nursery(heap))
            precise_cycle_run(thread, EFFORT_YOUNG);
        precise_cycle_run(thread, EFFORT_FULL);
    }
    void *object = collect_until_it_fits(thread, request);
    if (object && (heap->options.debug & TRACEGC_DEBUG_VERIFY) &&
        !precise_identities_set_size(&heap->identities, (uintptr_t)object, request->bytes))
        return NULL;
    return object;
}

static void *new_object(struct thread *thread, uintptr_t tag, size_t bytes, bool fixed)
{
    struct precise_heap *heap = thread->heap;
    if (tag & ~heap->model.tag_mask)
        precise_os_die("tracegc_new was given a tag with bits outside the model's tag_mask");
    int saved_errno = errno;
    struct request request = {tag, tracegc_loop_round(bytes), .kind = BLOCK_MOVABLE};
    if (bytes >= TRACEGC_LARGE_BYTES)
        request.kind = BLOCK_LARGE;
    else if (fixed || (precise_heap_has_nursery(heap) && bytes > heap->options.nursery_bytes))
        request.kind = BLOCK_FIXED;

    pthread_mutex_lock(&heap->lock);
    void *object = bytes <= heap->options.limit_bytes ? new_locked(thread, &request) : NULL;
    char *cold = precise_sizing_block_to_warm(heap);
    precise_heap_unlock(heap);
    if (cold)
        precise_os_populate(cold, BLOCK_BYTES);
    if (object && request.large)
        precise_space_zero_large(request.large);
    errno = object ? saved_errno : ENOMEM;
    return object;
}

void *tracegc_new_slow(struct tracegc_heap *public, uintptr_t tag, size_t bytes)
{
    struct thread *thread = precise_thread_of(public);
    size_t rounded = tracegc_loop_round(bytes);
    precise_thread_close_window(thread);
    if (bytes < TRACEGC_LARGE_BYTES && rounded <= thread->allowed_bytes &&
        !(tag & public->address_mask) &&
        !__atomic_load_n(&public->stop_requested, __ATOMIC_RELAXED) &&
        precise_buffer_fit(&thread->buffer, rounded))
        return open_window(thread, rounded);
    return new_object(thread, tag, bytes, false);
}

void *tracegc_new_fixed(struct tracegc_heap *public, uintptr_t tag, size_t bytes)
{
    return new_object(precise_thread_of(public), tag, bytes, true);
}
