/* Allocation that ends the command when memory runs out, and arrays that grow. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zero is an empty array. Its owner frees `items`, which move when it grows. */
#define ARRAY(type) \
    struct { \
        __typeof__(type) *items; \
        size_t count; \
        size_t capacity; \
    }

#define ARRAY_ITEM_BYTES(array) sizeof(__typeof__(*(array).items))

#define ARRAY_APPEND(array, ...) \
    do { \
        if ((array).count == (array).capacity) \
            (array).items = \
                memory_grow((array).items, &(array).capacity, ARRAY_ITEM_BYTES(array)); \
        (array).items[(array).count] = (__VA_ARGS__); \
        (array).count++; \
    } while (0)

#define ARRAY_SORT(array, compare) \
    memory_sort((array).items, (array).count, ARRAY_ITEM_BYTES(array), compare)

/* Negative, zero or positive, as a comparison function returns. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

void *memory_zeroed(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void *memory_grow(void *items, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Passes on what a library allocated, unless it is null. */
void *memory_checked(void *block) __attribute__((returns_nonnull));

/* As qsort, but an empty array may be null. */
void memory_sort(void *items, size_t count, size_t item_bytes,
                 int (*compare)(const void *, const void *));

/* How many items of a sorted array start with a uint64_t that is at most `key`. */
size_t memory_rank(const void *items, size_t count, size_t item_bytes, uint64_t key);
