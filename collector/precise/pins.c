#include "collector/precise/pins.h"

#include <stdlib.h>

#include "collector/precise/heap.h"

enum pin_state { UNLISTED, UNPINNED, PINNED, NESTED };
enum { CHUNK_VALUES = 61 };

struct pin_chunk {
    struct pin_chunk *next;
    size_t count;
    tracegc_value values[CHUNK_VALUES];
};

struct nesting {
    struct table_link link; /* keyed by the object's address */
    size_t count;
};

/* Where an object's state is. Only collections act on states, and stopping the threads orders
 * those after every change, so the changes need no order of their own. */
struct pin_bits {
    _Atomic unsigned char *byte; /* NULL for a value that is not a reference */
    unsigned shift;
};

static inline struct pin_bits bits_of(const struct precise_heap *heap, uintptr_t address)
{
    const struct region *region = precise_blocks_region(&heap->blocks, address);
    size_t offset = region ? address - (uintptr_t)region->start : 0;
    if (!region || !precise_block_may_hold(&region->blocks[offset / BLOCK_BYTES], address))
        return (struct pin_bits){0};
    return (struct pin_bits){&region->pins[offset / BYTES_PER_PIN_BYTE], offset / 8 % 4 * 2};
}

static inline enum pin_state state_of(struct pin_bits bits)
{
    return atomic_load_explicit(bits.byte, memory_order_relaxed) >> bits.shift & 3;
}

/* Fails if the state is not `from`, or now and then if a neighbour's has just changed. */
static inline bool change(struct pin_bits bits, enum pin_state from, enum pin_state to)
{
    unsigned char others =
        atomic_load_explicit(bits.byte, memory_order_relaxed) & ~(3 << bits.shift);
    unsigned char expected = others | from << bits.shift;
    return atomic_compare_exchange_strong_explicit(bits.byte, &expected, others | to << bits.shift,
                                                   memory_order_relaxed, memory_order_relaxed);
}

static bool make_room(struct pin_chunk **list)
{
    if (*list && (*list)->count < CHUNK_VALUES)
        return true;
    struct pin_chunk *chunk = calloc(1, sizeof *chunk);
    if (chunk) {
        chunk->next = *list;
        *list = chunk;
    }
    return chunk != NULL;
}

enum outcome { DONE, NO_MEMORY, AGAIN };

/* Only the holder of the lock changes a state to or from NESTED. */
static enum outcome nest(struct precise_heap *heap, struct pin_bits bits, uintptr_t address)
{
    struct table *nested = &heap->pins.nested;
    enum outcome outcome = AGAIN;
    pthread_mutex_lock(&heap->lock);
    if (state_of(bits) != NESTED && !precise_table_reserve(nested, 1)) {
        outcome = NO_MEMORY;
    } else if (state_of(bits) == NESTED || change(bits, PINNED, NESTED)) {
        ((struct nesting *)precise_table_find_or_add(nested, address))->count++;
        outcome = DONE;
    }
    precise_heap_unlock(heap);
    return outcome;
}

static bool unnest(struct precise_heap *heap, struct pin_bits bits, uintptr_t address)
{
    pthread_mutex_lock(&heap->lock);
    struct nesting *nesting = precise_table_find(&heap->pins.nested, address);
    bool done = nesting && (nesting->count > 1 || change(bits, NESTED, PINNED));
    if (done && !--nesting->count)
        precise_table_remove(&heap->pins.nested, nesting);
    precise_heap_unlock(heap);
    return done;
}

bool tracegc_pin(struct tracegc_heap *public, tracegc_value value)
{
    struct thread *thread = precise_thread_of(public);
    uintptr_t address = precise_heap_address(thread->heap, value);
    struct pin_bits bits = bits_of(thread->heap, address);
    enum outcome outcome = bits.byte ? AGAIN : DONE;
    while (outcome == AGAIN) {
        enum pin_state state = state_of(bits);
        if (state >= PINNED) {
            outcome = nest(thread->heap, bits, address);
        } else if (!make_room(&thread->pins)) {
            outcome = NO_MEMORY;
        } else if (change(bits, state, PINNED)) {
            if (state == UNLISTED)
                thread->pins->values[thread->pins->count++] = value;
            outcome = DONE;
        }
    }
    return outcome == DONE;
}

void tracegc_unpin(struct tracegc_heap *public, tracegc_value value)
{
    struct thread *thread = precise_thread_of(public);
    uintptr_t address = precise_heap_address(thread->heap, value);
    struct pin_bits bits = bits_of(thread->heap, address);
    /* Around a call the pin is the thread's last. Any other stays listed until a collection. */
    struct pin_chunk *chunk = thread->pins;
    bool is_last = chunk && chunk->count && chunk->values[chunk->count - 1] == value;
    for (bool done = !bits.byte; !done;) {
        enum pin_state state = state_of(bits);
        if (state < PINNED)
            precise_os_die("tracegc_unpin was given an object that is not pinned");
        done = state == NESTED ? unnest(thread->heap, bits, address)
                               : change(bits, PINNED, is_last ? UNLISTED : UNPINNED);
        if (done && state == PINNED && is_last)
            chunk->count--;
    }
}

static void free_list(struct pin_chunk *chunk)
{
    for (struct pin_chunk *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}

static void prepend(struct pin_chunk **list, struct pin_chunk **taken)
{
    struct pin_chunk **end = taken;
    while (*end)
        end = &(*end)->next;
    *end = *list;
    *list = *taken;
    *taken = NULL;
}

void precise_pins_init(struct pins *pins)
{
    pins->nested = TABLE_OF(struct nesting);
}

void precise_pins_free(struct precise_heap *heap)
{
    free_list(heap->threads.first.pins);
    free_list(heap->pins.recent);
    free_list(heap->pins.old);
    precise_table_free(&heap->pins.nested);
}

void precise_pins_adopt(struct pins *pins, struct pin_chunk **list)
{
    prepend(&pins->recent, list);
}

void precise_pins_settle(struct pins *pins)
{
    prepend(&pins->old, &pins->recent);
}

/* Packs the values that are still pinned into the first chunks, and unlists the others. */
static size_t sift(struct precise_heap *heap, struct pin_chunk **list,
                   struct tracegc_tracer *tracer)
{
    struct pin_chunk *to = NULL, **rest = list;
    size_t kept = 0;
    for (struct pin_chunk *from = *list; from; from = from->next) {
        size_t count = from->count;
        from->count = 0;
        for (size_t index = 0; index < count; index++) {
            tracegc_value value = from->values[index];
            struct pin_bits bits = bits_of(heap, value & ~heap->model.tag_mask);
            if (state_of(bits) == UNPINNED && change(bits, UNPINNED, UNLISTED))
                continue;
            if (kept++ % CHUNK_VALUES == 0) {
                to = *rest;
                rest = &to->next;
            }
            to->values[to->count] = value;
            tracegc_visit(tracer, &to->values[to->count++]);
        }
    }
    free_list(*rest);
    *rest = NULL;
    return kept;
}

size_t precise_pins_visit(struct precise_heap *heap, struct tracegc_tracer *tracer, bool all)
{
    struct pins *pins = &heap->pins;
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        precise_pins_adopt(pins, &thread->pins);
    return sift(heap, &pins->recent, tracer) + (all ? sift(heap, &pins->old, tracer) : 0);
}
