/* The benchmark of Ellis, Kovac and Boehm: trees of many sizes, built from the top and from the
 * bottom, beside a tree and an array that last. Each thread does all of it, in one shared heap.
 *
 *   gcbench THREADS MULTIPLE [MODE]
 *
 * The heap is fixed at MULTIPLE times the most that is ever live, and as many threads trace as
 * allocate. Prints the milliseconds, or "full". With -DBDWGC it runs on that collector instead. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/clock.h"
#include "bench/precise/gcbench_heap.h"

enum { LASTING_DEPTH = 16, MIN_DEPTH = 4, MAX_DEPTH = 16, STRETCH_DEPTH = 18, DOUBLES = 500000 };
enum { MAX_THREADS = 64 };

static void *required(void *object)
{
    if (!object) {
        puts("full");
        fflush(stdout);
        _Exit(0);
    }
    return object;
}

static long tree_size(int depth)
{
    return (2L << depth) - 1;
}

static void populate(mutator *self, struct node *node, int depth)
{
    if (!depth)
        return;
    ROOTS(self, &node);
    struct node *child = required(new_node(self));
    store(self, &node->left, child);
    child = required(new_node(self));
    store(self, &node->right, child);
    node->j = depth;
    populate(self, node->left, depth - 1);
    populate(self, node->right, depth - 1);
}

static struct node *make_tree(mutator *self, int depth)
{
    if (!depth)
        return required(new_node(self));
    struct node *left = make_tree(self, depth - 1), *right = NULL;
    ROOTS(self, &left, &right);
    right = make_tree(self, depth - 1);
    struct node *node = required(new_node(self));
    *node = (struct node){.left = left, .right = right, .j = depth};
    return node;
}

static long count(const struct node *node, int depth)
{
    if (node->j != depth)
        abort();
    return 1 + (depth ? count(node->left, depth - 1) + count(node->right, depth - 1) : 0);
}

static void *run(void *unused)
{
    mutator *self = required(attach());
    struct node *lasting = NULL;
    struct array *array = NULL;
    ROOTS(self, &lasting, &array);
    lasting = required(new_node(self));
    populate(self, lasting, LASTING_DEPTH);
    array = required(new_array(self, sizeof *array + DOUBLES * sizeof(double)));
    array->doubles = DOUBLES;
    for (int index = 0; index < DOUBLES / 2; index++)
        array->at[index] = 1.0 / (index + 1);

    for (int depth = MIN_DEPTH; depth <= MAX_DEPTH; depth += 2) {
        long trees = 2 * tree_size(STRETCH_DEPTH) / tree_size(depth);
        for (long tree = 0; tree < trees; tree++)
            populate(self, required(new_node(self)), depth);
        for (long tree = 0; tree < trees; tree++)
            make_tree(self, depth);
    }
    if (count(lasting, LASTING_DEPTH) != tree_size(LASTING_DEPTH) || array->at[999] != 1.0 / 1000)
        abort();
    detach(self);
    return unused;
}

int main(int argc, char **argv)
{
    long threads = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    double multiple = argc > 2 ? strtod(argv[2], NULL) : 0;
    size_t live_bytes = (tree_size(LASTING_DEPTH) + tree_size(MAX_DEPTH)) * sizeof(struct node) +
                        sizeof(struct array) + DOUBLES * sizeof(double);
    if (argc > 4 || threads < 1 || threads > MAX_THREADS || !(multiple >= 1 && multiple <= 100) ||
        !open_heap((size_t)(multiple * (double)(threads * live_bytes)), (unsigned)threads,
                   argc == 4 ? argv[3] : "in-place")) {
        fputs("usage: gcbench THREADS MULTIPLE [in-place|copying[+nursery]]\n", stderr);
        return 2;
    }
    pthread_t ids[MAX_THREADS];
    double start_ms = clock_ms();
    for (long index = 0; index < threads; index++)
        if (pthread_create(&ids[index], NULL, run, NULL))
            abort();
    for (long index = 0; index < threads; index++)
        pthread_join(ids[index], NULL);
    printf("%.1f\n", clock_ms() - start_ms);
    return 0;
}
