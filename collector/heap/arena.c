#include "collector/heap/arena.h"

#include "base/check.h"

#include "collector/heap/chunks.h"
#include "collector/heap/purge.h"
#include "collector/heap/span_list.h"

#include <string.h>
#include <sys/mman.h>

#define MOST_PENDING_BYTES ((ptrdiff_t)(128 * KIB))
#define FIRST_STATE_SLAB_BYTES (256 * KIB)
#define HUGE_STATE_SLAB_BYTES (4 * MIB)

static void add_pending(struct heap *heap, struct arena *arena)
{
    atomic_fetch_add_explicit(&heap->used_bytes, arena->pending_bytes, memory_order_relaxed);
    arena->pending_bytes = 0;
}

static void account(struct heap *heap, struct arena *arena, ptrdiff_t bytes)
{
    arena->pending_bytes += bytes;
    if (arena->pending_bytes > MOST_PENDING_BYTES || arena->pending_bytes < -MOST_PENDING_BYTES)
        add_pending(heap, arena);
}

/* State arrays are recycled but never unmapped, so a late reader of one cannot fault. */
static slot_state *take_states(struct chunks *chunks, size_t bytes)
{
    void **spare = &chunks->spare_states[bytes / STATE_LINE_BYTES], *states = *spare;
    if (states) {
        *spare = *(void **)states;
        return states;
    }
    size_t before = chunks->state_slab.mapped_bytes;
    states = own_carve(&chunks->state_slab, bytes, FIRST_STATE_SLAB_BYTES);
    if (chunks->state_slab.mapped_bytes - before >= HUGE_STATE_SLAB_BYTES)
        os_advise((struct range){(uintptr_t)states, chunks->state_slab.rest.end}, MADV_HUGEPAGE);
    return states;
}

static void give_states(struct chunks *chunks, slot_state *states, size_t bytes)
{
    void **spare = &chunks->spare_states[bytes / STATE_LINE_BYTES];
    memcpy((void *)states, spare, sizeof *spare);
    *spare = (void *)states;
}

static void add_shortcut(struct heap *heap, const struct span *span)
{
    if (span->size_class < CACHED_CLASS_COUNT && span->type == TYPE_MALLOC &&
        !heap->arenas[span->arena].apart)
        heap->shortcuts[span->first] = shortcut_for(span->states, span->size_class);
}

static void set_up_span(struct heap *heap, struct span *span, unsigned size_class)
{
    const struct size_class *class = &size_classes[size_class];
    memset((void *)span->states, SLOT_FREE, class->slots);
    memset((void *)(span->states + class->slots), SLOT_TAKEN, class->state_bytes - class->slots);
    span->size_class = (uint8_t)size_class;
    span->free_slots = class->slots;
    span->cursor = 0;
    span->fresh = span->dirty_chunks == 0;
    add_shortcut(heap, span);
    chunks_publish(span, SPAN_SLOTS);
}

static struct span *new_span(struct heap *heap, struct arena *arena, unsigned size_class)
{
    const struct size_class *class = &size_classes[size_class];
    lock_acquire(&heap->chunks.lock);
    slot_state *states = take_states(&heap->chunks, class->state_bytes);
    struct span *span = states ? chunks_take(heap, class->chunks, 1) : NULL;
    if (span) {
        span->states = states;
        span->arena = (uint8_t)(arena - heap->arenas);
        span->type = arena->type;
        set_up_span(heap, span, size_class);
    } else if (states) {
        give_states(&heap->chunks, states, class->state_bytes);
    }
    lock_release(&heap->chunks.lock);
    return span;
}

static void release_span(struct heap *heap, struct span *span, bool reclaimed)
{
    lock_acquire(&heap->chunks.lock);
    TG_ASSERT(!heap_layout_is_held(heap));
    heap->shortcuts[span->first] = (struct shortcut){0};
    give_states(&heap->chunks, span->states, size_classes[span->size_class].state_bytes);
    chunks_give(heap, span->first, span->chunks, BACKING_DIRTY, reclaimed);
    lock_release(&heap->chunks.lock);
}

/* Takes exactly `count` slots, which the span has. */
static void take_slots(struct heap *heap, struct span *span, struct taken *top, size_t count)
{
    const struct size_class *class = &size_classes[span->size_class];
    size_t bytes = class->slot_bytes, lines = class->state_bytes / STATE_LINE_BYTES;
    size_t line = span->cursor;
    char *start = (char *)span_range(heap, span).start;
    slot_state *all_states = span->states;
    for (struct taken *bottom = top - count;; line = line + 1 < lines ? line + 1 : 0) {
        slot_state *states = all_states + STATE_LINE_BYTES * line;
        char *block = start + STATE_LINE_BYTES * line * bytes;
        uint64_t vacant = ~line_test(states, SLOT_TAKEN);
        /* Other threads write the states of their own blocks, so only a word that is all free
         * may be stored whole. */
        for (; top - bottom >= 8 && (uint8_t)vacant == UINT8_MAX; vacant >>= 8, states += 8) {
            eight_store(states, eight_load(states) | EACH_BYTE(SLOT_TAKEN));
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++, block += bytes)
                *--top = (struct taken){block, states + i};
        }
        for (; vacant && top > bottom; vacant &= vacant - 1) {
            size_t i = (size_t)__builtin_ctzll(vacant);
            state_store(states + i, state_load(states + i) | SLOT_TAKEN);
            *--top = (struct taken){block + i * bytes, states + i};
        }
        if (top == bottom)
            break;
    }
    span->cursor = (uint16_t)line;
    span->free_slots -= (uint16_t)count;
}

static struct span *next_span(struct heap *heap, struct arena *arena, unsigned size_class,
                              struct batch *batch)
{
    struct span_list *partial = &arena->partial[size_class], *empty = &arena->empty[size_class];
    if (partial->head)
        return &heap->spans[partial->head];
    struct span *span = empty->head ? &heap->spans[empty->head] : NULL;
    if (span)
        span_list_remove(heap, empty, span);
    else if (!batch->count && (span = new_span(heap, arena, size_class)))
        batch->grown_bytes = (size_t)(span->chunks - span->dirty_chunks) * CHUNK_BYTES;
    if (span)
        span_list_append(heap, partial, span);
    return span;
}

struct batch arena_take(struct heap *heap, struct arena *arena, unsigned size_class,
                        struct taken *top, size_t most)
{
    struct batch batch = {.fresh = true};
    lock_acquire(&arena->lock);
    for (struct span *span;
         batch.count < most && (span = next_span(heap, arena, size_class, &batch));) {
        size_t count = min_size(most - batch.count, span->free_slots);
        take_slots(heap, span, top - batch.count, count);
        batch.count += count;
        batch.fresh &= span->fresh;
        if (!span->free_slots)
            span_list_remove(heap, &arena->partial[size_class], span);
    }
    account(heap, arena, (ptrdiff_t)(batch.count * size_classes[size_class].slot_bytes));
    lock_release(&arena->lock);
    return batch;
}

/* Takes the span's free slots out of its arena, or with a sign of -1 puts them back. */
static void withhold(struct heap *heap, struct span *span, ptrdiff_t sign)
{
    struct arena *arena = &heap->arenas[span->arena];
    const struct size_class *class = &size_classes[span->size_class];
    struct span_list *lists = span->free_slots < class->slots ? arena->partial : arena->empty;
    account(heap, arena, sign * span->free_slots * class->slot_bytes);
    if (span->free_slots)
        (sign > 0 ? span_list_remove : span_list_append)(heap, &lists[span->size_class], span);
}

void arena_close(struct heap *heap, struct span *span)
{
    if (span->access != SPAN_OPEN)
        return;
    withhold(heap, span, 1);
    /* A free() that is under way has yet to read the states. */
    heap->shortcuts[span->first].reciprocal = 0;
    span->access = SPAN_CLOSED;
}

void arena_open(struct heap *heap, struct span *span)
{
    if (span->access == SPAN_OPEN)
        return;
    withhold(heap, span, -1);
    add_shortcut(heap, span);
    span->access = SPAN_OPEN;
}

struct arena *arena_set_apart(struct heap *heap)
{
    lock_acquire(&heap->caches_lock);
    struct arena *arena = heap->arena_count < MOST_ARENAS ? &heap->arenas[heap->arena_count] : NULL;
    if (arena) {
        arena->threads = UINT32_MAX / 2;
        arena->apart = true;
        heap->arena_count++;
    }
    lock_release(&heap->caches_lock);
    return arena;
}

static bool settle_closed(struct heap *heap, struct span *span, size_t count)
{
    const struct size_class *class = &size_classes[span->size_class];
    span->fresh = false;
    span->free_slots += (uint16_t)count;
    if (span->free_slots < class->slots || heap_layout_is_held(heap))
        return false;
    account(heap, &heap->arenas[span->arena], -(ptrdiff_t) class->slots * class->slot_bytes);
    release_span(heap, span, false);
    return true;
}

bool arena_settle(struct heap *heap, struct span *span, size_t count, bool reclaimed)
{
    if (UNLIKELY(span->access != SPAN_OPEN))
        return settle_closed(heap, span, count);
    struct arena *arena = &heap->arenas[span->arena];
    const struct size_class *class = &size_classes[span->size_class];
    struct span_list *partial = &arena->partial[span->size_class];
    struct span_list *empty = &arena->empty[span->size_class];
    account(heap, arena, -(ptrdiff_t)(count * class->slot_bytes));
    span->fresh = false;
    /* At the tail, where it gathers more free slots before its turn comes. */
    if (!span->free_slots)
        span_list_append(heap, partial, span);
    span->free_slots += (uint16_t)count;
    if (span->free_slots < class->slots)
        return false;

    span_list_remove(heap, partial, span);
    /* The last span of a class stays, or one block coming and going would make one each time. */
    if (heap_layout_is_held(heap) || (!partial->head && !empty->head && !reclaimed)) {
        span->cursor = 0;
        span_list_append(heap, empty, span);
        return false;
    }
    release_span(heap, span, reclaimed);
    return true;
}

static struct span *span_of(struct heap *heap, const void *block)
{
    return &heap->spans[heap->spans[((uintptr_t)block - heap->base) >> CHUNK_SHIFT].first];
}

/* Frees the slots from the first one on that lie in its chunk, and returns their number. */
static size_t give_run(struct span *span, const struct taken *slots, size_t most)
{
    uintptr_t chunk = (uintptr_t)slots->block >> CHUNK_SHIFT;
    size_t count = 0;
    do
        state_store(slots[count].state, SLOT_FREE);
    while (++count < most && (uintptr_t)slots[count].block >> CHUNK_SHIFT == chunk);

    _Atomic uint8_t *marks = atomic_load_explicit(&span->marks, memory_order_relaxed);
    for (size_t i = 0; UNLIKELY(marks) && i < count; i++)
        state_store(&marks[slots[i].state - span->states], 0);
    return count;
}

void arena_give(struct heap *heap, struct taken *slots, size_t count)
{
    bool released = false;
    while (count > 0) {
        size_t arena = span_of(heap, slots->block)->arena, left = 0;
        lock_acquire(&heap->arenas[arena].lock);
        for (size_t i = 0; i < count;) {
            struct span *span = span_of(heap, slots[i].block);
            if (span->arena != arena) {
                slots[left++] = slots[i++];
                continue;
            }
            size_t run = give_run(span, slots + i, count - i);
            released |= arena_settle(heap, span, run, false);
            i += run;
        }
        lock_release(&heap->arenas[arena].lock);
        count = left;
    }
    if (released)
        purge_excess(heap);
}

void arenas_trim(struct heap *heap)
{
    for (struct arena *arena = heap->arenas; arena < heap->arenas + heap->arena_count; arena++) {
        lock_acquire(&arena->lock);
        for (size_t i = 0; i < CLASS_COUNT && !heap_layout_is_held(heap); i++) {
            while (arena->empty[i].head) {
                struct span *span = &heap->spans[arena->empty[i].head];
                span_list_remove(heap, &arena->empty[i], span);
                release_span(heap, span, false);
            }
        }
        lock_release(&arena->lock);
    }
}

size_t arenas_empty_bytes(struct heap *heap)
{
    size_t chunks = 0;
    for (struct arena *arena = heap->arenas; arena < heap->arenas + heap->arena_count; arena++) {
        lock_acquire(&arena->lock);
        for (size_t i = 0; i < CLASS_COUNT; i++)
            for (uint32_t at = arena->empty[i].head; at; at = heap->spans[at].next)
                chunks += heap->spans[at].chunks;
        lock_release(&arena->lock);
    }
    return chunks * CHUNK_BYTES;
}

void arenas_count_pending(struct heap *heap)
{
    for (struct arena *arena = heap->arenas; arena < heap->arenas + heap->arena_count; arena++) {
        lock_acquire(&arena->lock);
        add_pending(heap, arena);
        lock_release(&arena->lock);
    }
}
