/* Doubly linked lists of spans, by chunk number. */
#pragma once

#include "collector/heap/heap.h"

static inline void span_list_append(struct heap *heap, struct span_list *list, struct span *span)
{
    uint32_t index = span_index(heap, span);
    span->next = 0;
    span->previous = list->tail;
    *(list->tail ? &heap->spans[list->tail].next : &list->head) = index;
    list->tail = index;
}

static inline void span_list_remove(struct heap *heap, struct span_list *list, struct span *span)
{
    *(span->previous ? &heap->spans[span->previous].next : &list->head) = span->next;
    *(span->next ? &heap->spans[span->next].previous : &list->tail) = span->previous;
}
