#include "base/array.h"

#include "base/own.h"

#include <string.h>

#define FIRST_BYTES (16 * KIB)

static void *exchange_items(void *items_field, void *items)
{
    void *old;
    memcpy(&old, items_field, sizeof old);
    memcpy(items_field, &items, sizeof items);
    return old;
}

bool array_grow(void *items_field, size_t *capacity, size_t count, size_t more, size_t item_bytes)
{
    size_t bytes = max_size(FIRST_BYTES, max_size(2 * *capacity, count + more) * item_bytes);
    void *items = own_map(bytes), *old;
    if (!items)
        return false;
    memcpy(&old, items_field, sizeof old);
    if (count)
        memcpy(items, old, count * item_bytes);
    own_unmap(exchange_items(items_field, items));
    *capacity = bytes / item_bytes;
    return true;
}

void array_drop(void *items_field, size_t *count, size_t *capacity)
{
    *count = *capacity = 0;
    own_unmap(exchange_items(items_field, NULL));
}

static uintptr_t key_of(const char *item)
{
    uintptr_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

static void swap_items(char *a, char *b, size_t item_bytes)
{
    for (size_t at = 0; at < item_bytes; at += sizeof(uintptr_t)) {
        uintptr_t word = key_of(a + at);
        memcpy(a + at, b + at, sizeof word);
        memcpy(b + at, &word, sizeof word);
    }
}

static void sift_down(char *items, size_t parent, size_t count, size_t item_bytes)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        char *larger = items + child * item_bytes;
        if (child + 1 < count && key_of(larger + item_bytes) > key_of(larger)) {
            child++;
            larger += item_bytes;
        }
        if (key_of(items + parent * item_bytes) >= key_of(larger))
            return;
        swap_items(items + parent * item_bytes, larger, item_bytes);
    }
}

void array_sort(void *items, size_t count, size_t item_bytes)
{
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(items, parent, count, item_bytes);
    while (count > 1) {
        swap_items(items, (char *)items + --count * item_bytes, item_bytes);
        sift_down(items, 0, count, item_bytes);
    }
}

size_t array_search(const void *items, size_t count, size_t item_bytes, uintptr_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (key_of((const char *)items + middle * item_bytes) < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
