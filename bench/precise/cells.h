/* The object that the precise heap's benchmarks are made of: a header, a number and two slots. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <tracegc/precise.h>

struct cell {
    size_t bytes;
    uint64_t key;
    struct cell *left, *right;
};

static inline size_t cell_size(const void *object, uintptr_t tag)
{
    (void)tag;
    return ((const struct cell *)object)->bytes;
}

static inline void cell_trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct cell *cell = object;
    (void)tag;
    tracegc_visit(tracer, &cell->left);
    tracegc_visit(tracer, &cell->right);
}

TRACEGC_MODEL(cell_model, .size = cell_size, .trace = cell_trace);

static inline void cells_require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

/* The heap collects only when told, so the benchmarks need no roots between collections. */
static inline struct tracegc_heap *cells_open(enum tracegc_order order)
{
    struct tracegc_heap_options options = {.min_bytes = 1 << 30, .order = order};
    struct tracegc_heap *heap = tracegc_heap_create(&cell_model, &options);
    cells_require(heap, "cannot create a heap");
    return heap;
}

static inline struct cell *cells_new(struct tracegc_heap *heap, uint64_t key, struct cell *left,
                                     struct cell *right)
{
    struct cell *cell = tracegc_new(heap, 0, sizeof *cell);
    cells_require(cell, "out of memory");
    *cell = (struct cell){sizeof *cell, key, left, right};
    return cell;
}
