/* Builds one seeded random graph twice, of malloc blocks and on the precise heap, and requires that
 * mark-sweep and copying keep the same nodes: same-set SEED. Link with -ltracegc. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <tracegc/precise.h>
#include <tracegc/tracegc.h>

enum { NODES = 3000, ROOTS = 30, MAX_EDGES = 4, STACK_BYTES = 1 << 20 };

struct node {
    uint32_t id, count;
    struct node *at[];
};

static unsigned seed;
static struct tracegc_heap *heap;
static struct node *volatile block_roots[ROOTS], *object_roots[ROOTS];
static uintptr_t hidden_blocks[NODES]; /* inverted, so that they keep nothing */
static struct node *weak_objects[NODES];

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

static size_t below(size_t bound)
{
    return (unsigned)rand_r(&seed) % bound;
}

static struct node *block(size_t id)
{
    return (struct node *)~hidden_blocks[id];
}

static size_t size(const void *object, uintptr_t tag)
{
    (void)tag;
    return sizeof(struct node) + ((const struct node *)object)->count * sizeof(void *);
}

static void trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct node *node = object;
    (void)tag;
    for (size_t index = 0; index < node->count; index++)
        tracegc_visit(tracer, &node->at[index]);
}

TRACEGC_MODEL(model, .size = size, .trace = trace);

static void visit_roots(struct tracegc_tracer *tracer, void *data)
{
    (void)data;
    for (size_t index = 0; index < ROOTS; index++)
        tracegc_visit(tracer, &object_roots[index]);
    for (size_t id = 0; id < NODES; id++)
        tracegc_visit_weak(tracer, &weak_objects[id]);
}

/* The graph is far smaller than a new heap, so nothing moves meanwhile. */
static void *build(void *unused)
{
    for (uint32_t id = 0; id < NODES; id++) {
        const struct node header = {id, below(MAX_EDGES + 1)};
        struct node *fresh = calloc(1, size(&header, 0));
        weak_objects[id] = tracegc_new(heap, 0, size(&header, 0));
        require(fresh && weak_objects[id], "out of memory");
        *fresh = *weak_objects[id] = header;
        hidden_blocks[id] = ~(uintptr_t)fresh; /* NOLINT(clang-analyzer-unix.Malloc) */
    }
    for (size_t id = 0; id < NODES; id++) {
        for (size_t index = 0; index < block(id)->count; index++) {
            size_t target = below(NODES);
            block(id)->at[index] = block(target);
            weak_objects[id]->at[index] = weak_objects[target];
        }
    }
    for (size_t index = 0; index < ROOTS; index++) {
        size_t target = below(NODES);
        block_roots[index] = block(target);
        object_roots[index] = weak_objects[target];
    }
    return unused;
}

/* On a stack that is then unmapped, so that no stale word blurs the conservative result. */
static void build_without_a_trace(void)
{
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    tracegc_pause();
    require(stack != MAP_FAILED && !pthread_attr_init(&attributes) &&
                !pthread_attr_setstack(&attributes, stack, STACK_BYTES) &&
                !pthread_create(&thread, &attributes, build, NULL) && !pthread_join(thread, NULL) &&
                !munmap(stack, STACK_BYTES),
            "cannot run a thread");
    tracegc_resume();
}

static void compare(void)
{
    size_t kept = 0;
    for (size_t id = 0; id < NODES; id++) {
        const struct node *object = weak_objects[id];
        bool block_is_kept = tracegc_keep(block(id)) == 0;
        require(block_is_kept == (object != NULL),
                block_is_kept ? "only mark-sweep kept a node" : "only copying kept a node");
        if (!object)
            continue;
        kept++;
        require(object->id == id && object->count == block(id)->count, "the contents differ");
        for (size_t index = 0; index < object->count; index++)
            require(object->at[index] == weak_objects[block(id)->at[index]->id],
                    "the shapes differ");
    }
    require(kept > NODES / 10 && kept < NODES - NODES / 10, "the graph tests too little");
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: same-set SEED");
    seed = strtoul(argv[1], NULL, 10);
    struct tracegc_heap_options options = {.visit_roots = visit_roots,
                                           .order = seed % 2 ? TRACEGC_BREADTH_FIRST
                                                             : TRACEGC_DEPTH_FIRST};
    heap = tracegc_heap_create(&model, &options);
    require(heap, "cannot create a heap");
    build_without_a_trace();
    tracegc_collect();
    require(tracegc_heap_collect(heap), "cannot collect");
    compare();
    return 0;
}
