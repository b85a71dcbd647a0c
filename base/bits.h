/* Arithmetic on addresses and sizes, and the compiler hints that fast paths use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define US_NS ((uint64_t)1000)
#define MS_NS ((uint64_t)1000 * 1000)
#define SECOND_NS ((uint64_t)1000 * 1000 * 1000)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The addresses from start up to, but not including, end. */
struct range {
    uintptr_t start, end;
};

static inline size_t range_bytes(struct range range)
{
    return range.end - range.start;
}

static inline bool range_holds(struct range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* By how much a exceeds b, if it does. */
static inline size_t size_beyond(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

/* Empty, with end == start, where the two do not meet. */
static inline struct range range_overlap(struct range a, struct range b)
{
    uintptr_t start = max_size(a.start, b.start);
    return (struct range){start, max_size(start, min_size(a.end, b.end))};
}

static inline uintptr_t align_down(uintptr_t value, size_t power_of_two)
{
    return value & ~(power_of_two - 1);
}

static inline uintptr_t align_up(uintptr_t value, size_t power_of_two)
{
    return align_down(value + power_of_two - 1, power_of_two);
}

static inline unsigned log2_floor(uint64_t nonzero)
{
    return 63 - (unsigned)__builtin_clzll(nonzero);
}

/* Holds the address in a register at this point, where a stop would find it, and keeps the
 * compiler from moving a memory access across. */
static ALWAYS_INLINE void hold_in_register(const void *address)
{
    __asm__ volatile("" : : "r"(address) : "memory");
}

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* The builtin would only prefetch to read, unless every CPU were known to have this. Those
     * that lack it pass over it. */
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}
