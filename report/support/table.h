/*
 * A hash table from runs of bytes to values of one size. Values start zeroed, never move, and can
 * be listed in the order they came. All zero is an empty table. Keys must hold no padding.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "report/support/memory.h"

struct table {
    ARRAY(void *) values;
    struct table_entry **slots;
    size_t slot_count;
};

/* The value for a key, made if need be. `added` may be null. */
void *table_get(struct table *table, const void *key, size_t key_bytes, size_t value_bytes,
                bool *added) __attribute__((returns_nonnull));

/* The value for a key, or null. */
void *table_find(const struct table *table, const void *key, size_t key_bytes);

void table_free(struct table *table);
