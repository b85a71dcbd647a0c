#include "collector/precise/space.h"

#include <string.h>
#include <sys/param.h>

#include "collector/precise/heap.h"
#include "collector/precise/os.h"

enum {
    BLOCK_WORDS = BLOCK_BYTES / 8,
    /* An object too big for the usual hole must not use up the blocks that others could fill. */
    RECYCLING_TRIES = 2
};

/* The first word from `word` on that is kept, or that is not. BLOCK_WORDS if there is none. */
static size_t find_word(const struct tracegc_marks *marks, size_t word, bool kept)
{
    for (; word < BLOCK_WORDS; word = (word | 63) + 1) {
        uint64_t bits = marks->bits[word / 64].kept;
        bits = (kept ? bits : ~bits) >> word % 64;
        if (bits)
            return word + (size_t)__builtin_ctzl(bits);
    }
    return BLOCK_WORDS;
}

bool precise_buffer_fit(struct buffer *buffer, size_t bytes)
{
    if (bytes <= (size_t)(buffer->limit - buffer->cursor))
        return true;
    if (!buffer->recycled)
        return false;
    const struct tracegc_marks *marks = precise_block_marks(buffer->recycled);
    char *start = precise_block_start(buffer->recycled);
    for (size_t end = (size_t)(buffer->limit - start) / 8; end < BLOCK_WORDS;) {
        size_t first = find_word(marks, end, false);
        end = find_word(marks, first, true);
        if ((end - first) * 8 >= bytes) {
            buffer->cursor = start + first * 8;
            buffer->limit = start + end * 8;
            precise_os_permit(buffer->cursor, (end - first) * 8);
            return true;
        }
    }
    return false;
}

static struct block *take(struct precise_heap *heap, size_t bytes, enum block_kind kind, bool young)
{
    struct blocks *blocks = &heap->blocks;
    size_t count = howmany(bytes, BLOCK_BYTES);
    if (bytes > precise_sizing_block_room(heap))
        return NULL;
    struct block *first = precise_blocks_search(blocks, count, young);
    if (!first && young && kind != BLOCK_LARGE)
        heap->nursery.cramped = true;
    if (!first && !young && !heap->collecting &&
        precise_blocks_grow(blocks, count, precise_sizing_wanted_blocks(heap)))
        first = precise_blocks_search(blocks, count, young);
    if (!first)
        return NULL;
    precise_blocks_take(blocks, first, count, kind);
    heap->space.tail_bytes += count * BLOCK_BYTES - bytes;
    if (!first->dirty || count > 1)
        precise_sizing_trim_to_limit(heap);
    return first;
}

static bool recycle(struct block **list, struct buffer *buffer, size_t bytes, size_t tries)
{
    for (; *list && tries; tries--) {
        char *start = precise_block_start(*list);
        struct buffer next = {start, start, *list};
        *list = (*list)->next; /* [holes-once] */
        if (precise_buffer_fit(&next, bytes)) {
            *buffer = next;
            return true;
        }
    }
    return false;
}

bool precise_space_refill(struct precise_heap *heap, struct buffer *buffer, enum stock stock,
                          size_t bytes)
{
    struct block **list = &heap->space.recyclable[stock];
    if (recycle(list, buffer, bytes, RECYCLING_TRIES))
        return true;
    const struct block *block =
        take(heap, BLOCK_BYTES, stock == STOCK_FIXED ? BLOCK_FIXED : BLOCK_MOVABLE,
             stock == STOCK_YOUNG);
    if (!block)
        return recycle(list, buffer, bytes, SIZE_MAX);
    char *start = precise_block_start(block);
    *buffer = (struct buffer){start, start + BLOCK_BYTES, NULL};
    return true;
}

struct block *precise_space_take_large(struct precise_heap *heap, size_t bytes, bool young)
{
    struct block *first = take(heap, bytes, BLOCK_LARGE, young);
    if (first) {
        first->bytes = bytes;
        (young ? &heap->space.young : &heap->space.old)->large_bytes += bytes;
    }
    return first;
}

void precise_space_zero_large(const struct block *first)
{
    for (size_t index = 0; index < first->count; index++)
        if (first[index].dirty)
            memset(precise_block_start(first + index), 0,
                   MIN(BLOCK_BYTES, first->bytes - index * BLOCK_BYTES));
}
