/* The tracing loop, which TRACEGC_MODEL compiles into the program around its own size and trace
 * functions. Include <tracegc/precise.h>, and use nothing from here but that macro.
 *
 * Each word of a block has two marks on the side, so an object needs no header and may hold any
 * bits. A reached object is copied if its block is being emptied and there is room for the copy,
 * and is otherwise kept where it lies, so the loop cannot fail. Only one worker at a time has a
 * block in its cache, so marking and copying need no atomic instruction. */
#ifndef TRACEGC_PRECISE_COPY_H
#define TRACEGC_PRECISE_COPY_H

#include "precise_model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Defines `static const struct tracegc_model name` from designated initializers, with a tracing
 * loop that calls the model's functions directly, or inlines them. */
#define TRACEGC_MODEL(name, ...) \
    static void tracegc_copy_##name(struct tracegc_cycle *tracegc_cycle_, void *tracegc_slot_); \
    _Pragma("GCC diagnostic push") \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") static const struct \
        tracegc_model name = {.copy = tracegc_copy_##name, __VA_ARGS__}; \
    _Pragma("GCC diagnostic pop") static void tracegc_copy_##name( \
        struct tracegc_cycle *tracegc_cycle_, void *tracegc_slot_) \
    { \
        tracegc_loop_run(tracegc_cycle_, &(name), tracegc_slot_); \
    } \
    struct tracegc_model

enum tracegc_order {
    TRACEGC_DEPTH_FIRST,  /* an object, then all that its first slot reaches, and so on */
    TRACEGC_BREADTH_FIRST /* the order of Cheney's scan */
};

enum {
    /* Of everything in this file. The library replaces a loop of another version with its own. */
    TRACEGC_LOOP_VERSION = 2,
    TRACEGC_LOOP_BLOCK_BYTES = 65536,
    TRACEGC_LOOP_CACHED_BLOCKS = 512
};

/* A bit for each of 64 words. Both bits at once mean a key that an ephemeron is waiting for. */
struct tracegc_mark_bits {
    uint64_t kept;  /* the word is part of an object that stays */
    uint64_t moved; /* the word began an object, and now holds the address of its copy */
};

struct tracegc_marks {
    size_t kept_bytes;
    bool moves;
    bool young;
    struct tracegc_mark_bits bits[TRACEGC_LOOP_BLOCK_BYTES / 8 / 64];
};

struct tracegc_cached_block {
    uintptr_t number;            /* its address over its size */
    struct tracegc_marks *marks; /* NULL if the collection does not judge it */
};

/* One worker's part in a collection. */
struct tracegc_cycle {
    unsigned version;
    struct tracegc_heap *worker; /* only ever passed back to the library */
    enum tracegc_order order;
    uintptr_t start; /* a range around all that the collection judges */
    size_t bytes;
    void **bottom, **top, **end; /* the slots that wait their turn */
    char *cursor, *limit;        /* where copies go */
    size_t steps;                /* the loop returns after this many slots */
    struct tracegc_cached_block cache[TRACEGC_LOOP_CACHED_BLOCKS];
};

/* Takes a slot whose object's block is not cached. Returns a slot to go on with, or NULL. */
TRACEGC_PRECISE_API void *tracegc_loop_miss(struct tracegc_heap *worker, void *slot,
                                            tracegc_value value);
/* Moves the cursor to room for a copy. Returns false if the object is to stay. */
TRACEGC_PRECISE_API bool tracegc_loop_refill(struct tracegc_heap *worker, size_t bytes);
/* Reports a slot whose object stays in the nursery. */
TRACEGC_PRECISE_API void tracegc_loop_remember(struct tracegc_heap *worker, void *slot);
/* Reports that an awaited key has been reached, and has its bits cleared. */
TRACEGC_PRECISE_API void tracegc_reach_slow(struct tracegc_heap *worker, uintptr_t address);

/* Objects take whole words, and at least the one that a forwarding address needs. */
TRACEGC_ALWAYS_INLINE size_t tracegc_loop_round(size_t bytes)
{
    return bytes ? (bytes + 7) & ~(size_t)7 : 8;
}

TRACEGC_ALWAYS_INLINE struct tracegc_cached_block *tracegc_loop_cached(struct tracegc_cycle *cycle,
                                                                       uintptr_t address)
{
    return &cycle->cache[address / TRACEGC_LOOP_BLOCK_BYTES % TRACEGC_LOOP_CACHED_BLOCKS];
}

TRACEGC_ALWAYS_INLINE struct tracegc_mark_bits *tracegc_loop_bits(struct tracegc_marks *marks,
                                                                  uintptr_t address)
{
    return &marks->bits[address % TRACEGC_LOOP_BLOCK_BYTES / 8 / 64];
}

/* Most objects are a few words, for which two overlapping moves beat a call. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_move(char *to, const char *from, size_t bytes)
{
    if (bytes == 8) {
        __builtin_memcpy(to, from, 8);
    } else if (bytes <= 32) {
        __builtin_memcpy(to, from, 16);
        __builtin_memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else {
        __builtin_memcpy(to, from, bytes);
    }
}

/* Marks every word, so that the holes between objects show without a look at any object. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_keep(struct tracegc_mark_bits *bits, size_t first,
                                             size_t words)
{
    for (; __builtin_expect(first + words > 64, 0); words -= 64 - first, first = 0)
        bits++->kept |= ~(uint64_t)0 << first;
    bits->kept |= ~(uint64_t)0 >> (64 - words) << first;
}

/* Copies or keeps the object of a slot, which has `marks`. Returns the slot's new value if this
 * call was the first to reach the object, and otherwise 0. */
TRACEGC_ALWAYS_INLINE tracegc_value tracegc_loop_reach(struct tracegc_cycle *cycle,
                                                       const struct tracegc_model *model,
                                                       struct tracegc_marks *marks, void *slot,
                                                       tracegc_value value)
{
    uintptr_t tag = value & model->tag_mask, address = value - tag;
    struct tracegc_mark_bits *bits = tracegc_loop_bits(marks, address);
    uint64_t bit = (uint64_t)1 << address / 8 % 64;
    size_t bytes;

    if ((bits->kept | bits->moved) & bit) {
        if (!(bits->kept & bit)) {
            __atomic_store_n((tracegc_slot *)slot, *(tracegc_slot *)address | tag,
                             __ATOMIC_RELAXED);
            return 0;
        }
        if (__builtin_expect(!(bits->moved & bit), 1)) {
            if (marks->young)
                tracegc_loop_remember(cycle->worker, slot);
            return 0;
        }
        tracegc_reach_slow(cycle->worker, address);
    }
    bytes = tracegc_loop_round(model->size((const void *)address, tag));
    if (marks->moves && (__builtin_expect(bytes <= (size_t)(cycle->limit - cycle->cursor), 1) ||
                         tracegc_loop_refill(cycle->worker, bytes))) {
        char *copy = cycle->cursor;
        cycle->cursor = copy + bytes;
        bits->moved |= bit;
        tracegc_loop_move(copy, (const char *)address, bytes);
        *(tracegc_slot *)address = (uintptr_t)copy;
        __atomic_store_n((tracegc_slot *)slot, (uintptr_t)copy | tag, __ATOMIC_RELAXED);
        return (uintptr_t)copy | tag;
    }
    tracegc_loop_keep(bits, address / 8 % 64, bytes / 8);
    marks->kept_bytes += bytes;
    /* Objects that stay are seldom in the order of tracing, but are near those traced next. */
    __builtin_prefetch((const char *)(address + 1024));
    __builtin_prefetch((const char *)(address - 1024));
    if (__builtin_expect(marks->young, 0))
        tracegc_loop_remember(cycle->worker, slot);
    return value;
}

/* The same for any slot. Two threads may each have remembered it, so two workers may hold it. */
TRACEGC_ALWAYS_INLINE tracegc_value tracegc_loop_step(struct tracegc_cycle *cycle,
                                                      const struct tracegc_model *model, void *slot)
{
    do {
        tracegc_value value = __atomic_load_n((tracegc_slot *)slot, __ATOMIC_RELAXED);
        uintptr_t address = value & ~model->tag_mask;
        const struct tracegc_cached_block *block = tracegc_loop_cached(cycle, address);
        if (model->is_immediate && model->is_immediate(value))
            return 0;
        if (__builtin_expect(block->number == address / TRACEGC_LOOP_BLOCK_BYTES, 1))
            return block->marks ? tracegc_loop_reach(cycle, model, block->marks, slot, value) : 0;
        if (address - cycle->start >= cycle->bytes)
            return 0;
        slot = tracegc_loop_miss(cycle->worker, slot, value);
    } while (slot);
    return 0;
}

/* Pushes the slots of the value's object at `top`, and returns the new top. */
TRACEGC_ALWAYS_INLINE void **tracegc_loop_trace(const struct tracegc_cycle *cycle,
                                                const struct tracegc_model *model,
                                                tracegc_value value, void **top)
{
    struct tracegc_tracer tracer = {top, cycle->end, cycle->worker};
    uintptr_t tag = value & model->tag_mask;
    if (!model->is_pointer_free || !model->is_pointer_free((const void *)(value - tag), tag))
        model->trace(&tracer, (void *)(value - tag), tag);
    return tracer.top;
}

/* What waits is slots, not objects, so a child is copied only when its turn comes. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_in_order(struct tracegc_cycle *cycle,
                                                 const struct tracegc_model *model, void *slot,
                                                 bool depth_first)
{
    /* Stores to objects may alias anything but a local, which can thus stay in a register. */
    void **bottom = cycle->bottom, **top = cycle->top;
    size_t steps = cycle->steps;
    for (;; slot = depth_first ? *--top : *bottom++) {
        tracegc_value value = tracegc_loop_step(cycle, model, slot);
        if (value) {
            void **low = top, **high;
            top = tracegc_loop_trace(cycle, model, value, top);
            /* Reversed, so that slots are popped in the order they were visited. */
            for (high = top; depth_first && high - low > 1; low++) {
                void *swapped = *--high;
                *high = *low;
                *low = swapped;
            }
        }
        if (!--steps || top == bottom)
            break;
    }
    cycle->bottom = bottom;
    cycle->top = top;
    cycle->steps = steps;
}

/* Follows `slot`, and then the waiting slots until they or the steps run out. With NULL it only
 * gives its version. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_run(struct tracegc_cycle *cycle,
                                            const struct tracegc_model *model, void *slot)
{
    if (!slot)
        cycle->version = TRACEGC_LOOP_VERSION;
    else if (cycle->order == TRACEGC_DEPTH_FIRST)
        tracegc_loop_in_order(cycle, model, slot, true);
    else
        tracegc_loop_in_order(cycle, model, slot, false);
}

#ifdef __cplusplus
}
#endif

#endif
