/* What the precise heap's tests share: objects with a header, and a heap in each configuration. */
#pragma once

#include <check.h>

#include "tracegc/precise.h"

enum node_kind {
    NODE_STRONG,
    NODE_WEAK,
    NODE_EPHEMERON, /* slot 0 is the key, and slot 1 the value */
    NODE_BYTES      /* its words are not slots */
};

struct node {
    uint32_t kind : 2, count : 30;
    uint32_t id;
    struct node *at[];
};

enum { LARGE_COUNT = TRACEGC_LARGE_BYTES / 8, NURSERY_BYTES = 32 << 10 };

/* The bits of a configuration, which is a loop test's index. */
enum { BREADTH_FIRST = 1, GENERATIONS = 2, FUNCTION_POINTERS = 4, IN_PLACE = 8 };
/* The first so many configurations have each order, all ways of copying, and everything. */
enum { ORDERS = 2, COPYING_CONFIGURATIONS = 8, CONFIGURATIONS = 16 };

enum { MIB = 1 << 20 };

/* Each test has a process, and so a heap, of its own, and each thread its own way to it. */
extern _Thread_local struct tracegc_heap *heap;
extern const struct tracegc_model *const node_model;

void heap_open(int configuration);
void heap_open_with(int configuration, struct tracegc_heap_options options);
struct tracegc_heap_stats heap_stats(void);
void heap_expect_sound(void);
/* Both verify the heap afterwards. */
void heap_collect(void);
void heap_collect_young(void);
/* Allocates that much garbage. */
void heap_churn(size_t bytes);

size_t node_bytes(size_t count);
/* Returns NULL if the heap does. */
struct node *node_try(enum node_kind kind, size_t count, uint32_t id);
struct node *node_new(enum node_kind kind, size_t count, uint32_t id);
struct node *node_new_fixed(enum node_kind kind, size_t count, uint32_t id);
void node_set(struct node *node, size_t index, struct node *target);
/* Puts a node with one slot in front of the list in the root `*list`. */
bool node_push(struct node **list, uint32_t id);
/* Pushes until the list has `max_bytes` more or the heap is full, and returns how many. */
uint32_t node_fill(struct node **list, size_t max_bytes);
/* Checks that the ids count down from `length` - 1 to 0. */
void node_expect_list(const struct node *list, size_t length);

/* A perfect binary tree, and its number of nodes. */
struct node *node_tree(uint32_t depth);
size_t node_expect_tree(const struct node *tree, uint32_t depth);

/* Makes one in `period` of the library's requests for memory fail, or none with 0. */
void faults_inject(unsigned period);
/* Makes mmap fail for more than this. */
void faults_limit_mappings(size_t bytes);

/* Check's own assertions write to a pipe even when they pass, which is too slow for a loop. */
#define EXPECT(condition) ((condition) ? (void)0 : ck_abort_msg("expected %s", #condition))

/* Adds each test of a list that ends with NULL, for the first `configurations`. */
void add_in_configurations(TCase *tests, const TTest *const *list, int configurations);
/* The same for each mode, with and without generations. */
void add_in_each_mode(TCase *tests, const TTest *const *list);

void add_copying_tests(TCase *tests);
void add_tag_tests(TCase *tests);
void add_root_tests(TCase *tests);
void add_growth_tests(TCase *tests);
void add_generation_tests(TCase *tests);
void add_pin_tests(TCase *tests);
void add_weak_tests(TCase *tests);
void add_finalizer_tests(TCase *tests);
void add_debug_tests(TCase *tests);
void add_in_place_tests(TCase *tests);
void add_thread_tests(TCase *tests);
void add_shared_random_tests(TCase *tests);
void add_random_tests(TCase *tests);
