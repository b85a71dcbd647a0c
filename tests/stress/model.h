/* The shadow model: what the program holds, written down where the collector cannot read it.
 *
 * The blocks form a forest, so each has exactly one pointer to it and any miss loses it. A node
 * stands for a block or for an area of roots. Its cells are the places in it that may hold a
 * pointer. [all-hidden] Every address in the model is complemented. A node belongs to the thread
 * that can reach it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NODE_CELLS = 8 };

struct cell {
    struct node *target; /* or NULL */
    uintptr_t hidden_word;
    uint32_t at;       /* where the word lies in its owner */
    uint32_t interior; /* how far into the target it points */
};

struct node {
    uintptr_t hidden_start;
    size_t bytes;
    uint64_t stamp; /* a block begins with it; 0 for an area */
    unsigned cell_count;
    struct cell cells[NODE_CELLS];
};

/* A cell, and the memory that it stands for. */
struct place {
    struct cell *cell;
    char *bytes;
};

/* A block that is in no cell, and the one pointer that keeps it. */
struct held {
    struct node *node;
    char *start;
};

extern _Atomic size_t model_live_blocks, model_live_bytes, model_lost_bytes;

__attribute__((noreturn, format(printf, 1, 2))) void model_fail(const char *format, ...);
#define REQUIRE(condition) \
    ((condition) ? (void)0 : model_fail("%s:%d: %s is false (%m)", __FILE__, __LINE__, #condition))

/* Each thread has a sequence of its own. */
void random_seed(uint64_t seed);
size_t random_below(size_t bound);

/* The memory must hold zeros. */
void model_describe_area(struct node *area, void *start, size_t bytes);
char *model_start(const struct node *node);
struct place model_place(struct node *node, unsigned cell);

struct held model_allocate(void);
/* Grows or shrinks the block with realloc(), keeping its cells. */
struct held model_resize(struct held held);
/* Takes a whole tree out of the model. Each block is either freed or just forgotten. */
void model_discard(struct held held, bool frees);

/* Empties a full place. */
struct held model_take(struct place place);
/* Fills an empty cell, and returns the word that the caller must now bring to its place. */
uintptr_t model_assign(struct cell *cell, struct held held);
void model_put(struct place place, struct held held);

/* These fail unless memory is as the model says, and each block is still allocated. */
void model_check(const struct node *node);
void model_check_tree(const struct node *node);
