/* The copying loop, which TRACEGC_MODEL compiles into the program around its own size and trace
 * functions. Include <tracegc/precise.h>, and use nothing from here but that macro.
 *
 * Each word of a from-space has a two-bit mark on the side, so an object needs no header and may
 * hold any bits. Once an object is marked as forwarded, its first word is the address of its copy.
 * To-space and the work area are secured before the loop starts, so it cannot fail. */
#ifndef TRACEGC_PRECISE_COPY_H
#define TRACEGC_PRECISE_COPY_H

#include "precise_model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Defines `static const struct tracegc_model name` from designated initializers, with a copying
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
    TRACEGC_BREADTH_FIRST /* Cheney's scan */
};

enum tracegc_mark {
    TRACEGC_MARK_NONE,
    TRACEGC_MARK_FORWARDED,
    TRACEGC_MARK_PINNED,
    TRACEGC_MARK_AWAITED /* not reached yet, and the key of an ephemeron */
};

struct tracegc_from_space {
    uintptr_t start;
    size_t bytes;
    unsigned char *marks;
};

struct tracegc_cycle {
    struct tracegc_heap *heap;
    enum tracegc_order order;
    struct tracegc_from_space from[2];
    uintptr_t fixed_start; /* a range around all the objects that are marked in place */
    size_t fixed_bytes;
    char *free; /* where the next copy goes */
    char *scan; /* breadth-first: the first copy that has not been traced */
    void **stack;
    void **stack_end;
    tracegc_value *queue; /* breadth-first with tags: the copies that have not been traced */
    size_t queue_head;
    size_t queue_tail;
};

/* Reports a reference to what may be a fixed object or an awaited key. */
TRACEGC_PRECISE_API void tracegc_reach_slow(struct tracegc_heap *heap, uintptr_t address);

/* Objects take whole words, and at least the one that a forwarding address needs. */
TRACEGC_ALWAYS_INLINE size_t tracegc_loop_round(size_t bytes)
{
    return bytes ? (bytes + 7) & ~(size_t)7 : 8;
}

/* Returns the byte with the mark of `address` at bit `*shift`, or NULL outside the from-spaces. */
TRACEGC_ALWAYS_INLINE unsigned char *tracegc_loop_mark(const struct tracegc_cycle *cycle,
                                                       uintptr_t address, unsigned *shift)
{
    *shift = (unsigned)(address / 8 % 4 * 2);
    if (address - cycle->from[0].start < cycle->from[0].bytes)
        return cycle->from[0].marks + (address - cycle->from[0].start) / 32;
    if (address - cycle->from[1].start < cycle->from[1].bytes)
        return cycle->from[1].marks + (address - cycle->from[1].start) / 32;
    return NULL;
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

/* Points the slot at the copy of its object. Returns the new value if this call made the copy and
 * the copy needs tracing, and otherwise 0. */
TRACEGC_ALWAYS_INLINE tracegc_value tracegc_loop_forward(struct tracegc_cycle *cycle,
                                                         const struct tracegc_model *model,
                                                         void *slot)
{
    tracegc_value value = *(tracegc_slot *)slot;
    uintptr_t tag = value & model->tag_mask;
    uintptr_t address = value - tag;
    unsigned char *marks;
    unsigned shift, mark;
    char *copy = cycle->free;
    size_t bytes;

    if (model->is_immediate && model->is_immediate(value))
        return 0;
    marks = tracegc_loop_mark(cycle, address, &shift);
    if (!marks) {
        if (address - cycle->fixed_start < cycle->fixed_bytes)
            tracegc_reach_slow(cycle->heap, address);
        return 0;
    }
    mark = (unsigned)*marks >> shift & 3;
    if (mark == TRACEGC_MARK_FORWARDED) {
        *(tracegc_slot *)slot = *(tracegc_slot *)address | tag;
        return 0;
    }
    if (__builtin_expect(mark != TRACEGC_MARK_NONE, 0)) {
        if (mark == TRACEGC_MARK_PINNED)
            return 0;
        tracegc_reach_slow(cycle->heap, address);
    }
    bytes = tracegc_loop_round(model->size((const void *)address, tag));
    tracegc_loop_move(copy, (const char *)address, bytes);
    cycle->free = copy + bytes;
    *marks ^= (unsigned char)((mark ^ TRACEGC_MARK_FORWARDED) << shift);
    *(tracegc_slot *)address = (uintptr_t)copy;
    *(tracegc_slot *)slot = (uintptr_t)copy | tag;
    if (model->is_pointer_free && model->is_pointer_free(copy, tag))
        return 0;
    return (uintptr_t)copy | tag;
}

/* Pushes the slots of the value's object at `top`, and returns the new top. */
TRACEGC_ALWAYS_INLINE void **tracegc_loop_trace(const struct tracegc_cycle *cycle,
                                                const struct tracegc_model *model,
                                                tracegc_value value, void **top)
{
    struct tracegc_tracer tracer = {top, cycle->stack_end, cycle->heap};
    model->trace(&tracer, (void *)(value & ~model->tag_mask), value & model->tag_mask);
    return tracer.top;
}

/* The stack holds slots, not objects, so a child is copied only when its turn comes. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_depth_first(struct tracegc_cycle *cycle,
                                                    const struct tracegc_model *model, void *slot)
{
    void **top = cycle->stack;
    for (;; slot = *--top) {
        tracegc_value value = tracegc_loop_forward(cycle, model, slot);
        if (value) {
            void **low = top, **high;
            top = tracegc_loop_trace(cycle, model, value, top);
            /* Reversed, so that slots are popped in the order they were visited. */
            for (high = top; high - low > 1; low++) {
                void *swapped = *--high;
                *high = *low;
                *low = swapped;
            }
        }
        if (top == cycle->stack)
            return;
    }
}

TRACEGC_ALWAYS_INLINE void tracegc_loop_enqueue(struct tracegc_cycle *cycle,
                                                const struct tracegc_model *model, void *slot)
{
    tracegc_value value = tracegc_loop_forward(cycle, model, slot);
    if (model->tag_mask && value)
        cycle->queue[cycle->queue_tail++] = value;
}

/* Returns the oldest copy that needs tracing, or 0. To-space is the queue, unless values have
 * tags: an address alone then says nothing of its object, so the values wait on the side. */
TRACEGC_ALWAYS_INLINE tracegc_value tracegc_loop_dequeue(struct tracegc_cycle *cycle,
                                                         const struct tracegc_model *model)
{
    if (model->tag_mask) {
        size_t waiting = cycle->queue_tail - cycle->queue_head;
        /* Sliding down keeps the pages touched in proportion to the longest queue. */
        if (cycle->queue_head > waiting + 4096) {
            __builtin_memcpy(cycle->queue, cycle->queue + cycle->queue_head, waiting * 8);
            cycle->queue_head = 0;
            cycle->queue_tail = waiting;
        }
        return waiting ? cycle->queue[cycle->queue_head++] : 0;
    }
    while (cycle->scan != cycle->free) {
        char *object = cycle->scan;
        cycle->scan += tracegc_loop_round(model->size(object, 0));
        if (!model->is_pointer_free || !model->is_pointer_free(object, 0))
            return (tracegc_value)object;
    }
    return 0;
}

TRACEGC_ALWAYS_INLINE void tracegc_loop_breadth_first(struct tracegc_cycle *cycle,
                                                      const struct tracegc_model *model)
{
    tracegc_value value;
    while ((value = tracegc_loop_dequeue(cycle, model)) != 0) {
        void **top = tracegc_loop_trace(cycle, model, value, cycle->stack), **slot;
        for (slot = cycle->stack; slot != top; slot++)
            tracegc_loop_enqueue(cycle, model, *slot);
    }
}

/* Forwards one root slot, or with NULL copies whatever the roots so far still lead to. */
TRACEGC_ALWAYS_INLINE void tracegc_loop_run(struct tracegc_cycle *shared,
                                            const struct tracegc_model *model, void *slot)
{
    /* Stores to objects may alias anything but a local, which can thus stay in registers. */
    struct tracegc_cycle cycle = *shared;
    if (cycle.order == TRACEGC_DEPTH_FIRST) {
        if (slot)
            tracegc_loop_depth_first(&cycle, model, slot);
    } else {
        if (slot)
            tracegc_loop_enqueue(&cycle, model, slot);
        else
            tracegc_loop_breadth_first(&cycle, model);
        shared->scan = cycle.scan;
        shared->queue_head = cycle.queue_head;
        shared->queue_tail = cycle.queue_tail;
    }
    shared->free = cycle.free;
}

#ifdef __cplusplus
}
#endif

#endif
