/* GCBench's objects, and its few calls to the precise heap or to bdwgc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each object begins with its number of doubles, which for a node is 0. */
struct node {
    size_t doubles;
    struct node *left, *right;
    int i, j;
};

struct array {
    size_t doubles;
    double at[];
};

#ifdef BDWGC

#define GC_THREADS
#include <gc.h>

typedef void mutator;

#define ROOTS(self, ...) (void)(self)
#define new_node(self) GC_MALLOC(sizeof(struct node))
#define new_array(self, bytes) GC_MALLOC_ATOMIC(bytes)
#define store(self, slot, node) (*(slot) = (node))
#define attach() ((mutator *)1)
#define detach(self) (void)(self)

static inline bool open_heap(size_t bytes, unsigned threads, const char *mode)
{
    (void)mode;
    /* Or it would add a byte to each node, and so round it up by half. */
    GC_set_all_interior_pointers(0);
    GC_set_markers_count(threads);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_max_heap_size(bytes);
    /* It fills the heap before it collects, as ours does, and collects before it gives up. */
    GC_set_free_space_divisor(1);
    GC_set_max_retries(2);
    return GC_expand_hp((bytes - GC_get_heap_size()) & -(size_t)65536);
}

#else

#include "bench/precise/modes.h"

typedef struct tracegc_heap mutator;

#define ROOTS TRACEGC_ROOTS
#define new_node(self) tracegc_new(self, 0, sizeof(struct node))
#define new_array(self, bytes) tracegc_new(self, 0, bytes)
#define store(self, slot, node) tracegc_write(self, slot, (tracegc_value)(node))
#define attach() tracegc_thread_attach(shared_heap, NULL, NULL)
#define detach tracegc_thread_detach

static struct tracegc_heap *shared_heap;

static inline size_t object_size(const void *object, uintptr_t tag)
{
    size_t doubles = *(const size_t *)object;
    (void)tag;
    return doubles ? sizeof(struct array) + doubles * sizeof(double) : sizeof(struct node);
}

static inline void object_trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct node *node = object;
    (void)tag;
    if (!node->doubles) {
        tracegc_visit(tracer, &node->left);
        tracegc_visit(tracer, &node->right);
    }
}

TRACEGC_MODEL(model, .size = object_size, .trace = object_trace);

static inline bool open_heap(size_t bytes, unsigned threads, const char *mode)
{
    const struct tracegc_heap_options options = {
        .min_bytes = bytes, .limit_bytes = bytes, .nursery_bytes = (size_t)threads << 23};
    shared_heap = modes_open(&model, mode, options, threads);
    if (shared_heap)
        tracegc_step_out(shared_heap);
    return shared_heap != NULL;
}

#endif
