/* Each thread's stock: small blocks of each type, allocated and zeroed in batches.
 *
 * They are blocks already, held by arrays that are blocks too, and those by a thread-local
 * variable. So the collector needs to know nothing of stocks, and a thread's exit or a fork simply
 * makes garbage of them. */
#pragma once

#include "gc/interface.h"

enum { STOCKED_CLASSES = 40, STOCKED_BELOW_BYTES = 2048 };

/* A stack. The entry below it has no block, and nor has any from `top` to `end`. */
struct rack {
    struct taken *top, *end;
};

/* By type: NULL, or a rack for each class. */
extern THREAD_LOCAL __attribute__((visibility("hidden"))) struct rack *stock_racks[MOST_TYPES];
/* STOCKED_BELOW_BYTES, or 0 while the next allocation should be a slow one. */
extern __attribute__((visibility("hidden"))) _Atomic size_t stock_limit_bytes;

static inline void stock_interrupt(void)
{
    stock_limit_bytes = 0;
}

static ALWAYS_INLINE void *rack_pop(struct rack *rack)
{
    struct taken *top = rack->top - 1;
    void *block = top->block;
    if (LIKELY(block)) {
        hold_in_register(block);
        top->block = NULL;
        rack->top = top;
    }
    return block;
}

/* A block of more than `request` bytes. NULL if it declines. */
static ALWAYS_INLINE void *stock_pop(unsigned type, size_t request)
{
    struct rack *racks = stock_racks[type];
    size_t limit_bytes = atomic_load_explicit(&stock_limit_bytes, memory_order_relaxed);
    return LIKELY(racks && request < limit_bytes) ? rack_pop(&racks[size_class_of(request)]) : NULL;
}

/* The class's rack, refilled if it was empty. NULL when memory is exhausted. At a safepoint. */
struct rack *stock_fill(unsigned type, unsigned size_class);

/* Takes back a block that the program has freed. False if it declines. */
bool stock_push(const struct slot *block);
