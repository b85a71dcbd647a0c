/* A growing array in our own memory. All zero is empty. Its items move when it grows. */
#pragma once

#include "base/bits.h"

#define ARRAY_OF(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

/* Makes room for `more` further items. False when memory is exhausted. */
#define array_reserve(array, more) \
    ((array)->count + (more) <= (array)->capacity || \
     array_grow(&(array)->items, &(array)->capacity, (array)->count, (more), \
                sizeof(__typeof__(*(array)->items))))

/* Evaluates `array` more than once. False when memory is exhausted. */
#define array_push(array, ...) \
    (array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define array_release(array) array_drop(&(array)->items, &(array)->count, &(array)->capacity)

bool array_grow(void *items_field, size_t *capacity, size_t count, size_t more, size_t item_bytes);
void array_drop(void *items_field, size_t *count, size_t *capacity);

/* Sorts items that begin with a uintptr_t by that field, in place. qsort() would call malloc. */
void array_sort(void *items, size_t count, size_t item_bytes);
/* Of items sorted so, the index of the first whose field is at least the key, or else the count. */
size_t array_search(const void *items, size_t count, size_t item_bytes, uintptr_t key);
