#include "tests/precise/nodes.h"

_Thread_local struct tracegc_heap *heap;

size_t node_bytes(size_t count)
{
    return sizeof(struct node) + count * sizeof(void *);
}

static size_t size(const void *object, uintptr_t tag)
{
    (void)tag;
    return node_bytes(((const struct node *)object)->count);
}

static bool is_pointer_free(const void *object, uintptr_t tag)
{
    (void)tag;
    return ((const struct node *)object)->kind == NODE_BYTES;
}

/* Would visit the words of NODE_BYTES too, if it were ever called for one. */
static void trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct node *node = object;
    (void)tag;
    if (node->kind == NODE_EPHEMERON) {
        tracegc_visit_ephemeron(tracer, &node->at[0], &node->at[1]);
        return;
    }
    for (size_t index = 0; index < node->count; index++) {
        if (node->kind == NODE_WEAK)
            tracegc_visit_weak(tracer, &node->at[index]);
        else
            tracegc_visit(tracer, &node->at[index]);
    }
}

TRACEGC_MODEL(inlined, .size = size, .trace = trace, .is_pointer_free = is_pointer_free);
const struct tracegc_model *const node_model = &inlined;

void heap_open_with(int configuration, struct tracegc_heap_options options)
{
    struct tracegc_model model = inlined;
    if (configuration & FUNCTION_POINTERS)
        model.copy = NULL;
    if (configuration & BREADTH_FIRST)
        options.order = TRACEGC_BREADTH_FIRST;
    if ((configuration & GENERATIONS) && !options.nursery_bytes)
        options.nursery_bytes = NURSERY_BYTES;
    if (configuration & IN_PLACE) {
        options.mode = TRACEGC_IN_PLACE;
        options.workers = options.workers ? options.workers : 3;
    }
    heap = tracegc_heap_create(&model, &options);
    EXPECT(heap);
}

void heap_open(int configuration)
{
    heap_open_with(configuration, (struct tracegc_heap_options){.debug = TRACEGC_DEBUG_POISON});
}

struct tracegc_heap_stats heap_stats(void)
{
    struct tracegc_heap_stats stats;
    tracegc_heap_get_stats(heap, &stats);
    return stats;
}

void heap_expect_sound(void)
{
    const char *fault = tracegc_heap_verify(heap);
    if (fault)
        ck_abort_msg("%s", fault);
}

void heap_collect(void)
{
    EXPECT(tracegc_heap_collect(heap));
    heap_expect_sound();
}

void heap_collect_young(void)
{
    EXPECT(tracegc_heap_collect_young(heap));
    heap_expect_sound();
}

void heap_churn(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += node_bytes(7))
        node_new(NODE_STRONG, 7, 0);
}

struct node *node_try(enum node_kind kind, size_t count, uint32_t id)
{
    struct node *node = tracegc_new(heap, 0, node_bytes(count));
    if (node)
        *node = (struct node){kind, count, id};
    return node;
}

struct node *node_new(enum node_kind kind, size_t count, uint32_t id)
{
    struct node *node = node_try(kind, count, id);
    EXPECT(node);
    return node;
}

struct node *node_new_fixed(enum node_kind kind, size_t count, uint32_t id)
{
    struct node *node = tracegc_new_fixed(heap, 0, node_bytes(count));
    EXPECT(node);
    *node = (struct node){kind, count, id};
    return node;
}

void node_set(struct node *node, size_t index, struct node *target)
{
    tracegc_write(heap, &node->at[index], (tracegc_value)target);
}

bool node_push(struct node **list, uint32_t id)
{
    struct node *node = node_try(NODE_STRONG, 1, id);
    if (node) {
        node->at[0] = *list;
        *list = node;
    }
    return node != NULL;
}

uint32_t node_fill(struct node **list, size_t max_bytes)
{
    uint32_t length = 0;
    while (length < max_bytes / node_bytes(1) && node_push(list, length))
        length++;
    return length;
}

struct node *node_tree(uint32_t depth)
{
    struct node *tree = node_new(NODE_STRONG, 2, depth);
    TRACEGC_ROOTS(heap, &tree);
    for (size_t index = 0; depth && index < 2; index++) {
        struct node *child = node_tree(depth - 1);
        node_set(tree, index, child);
    }
    return tree;
}

size_t node_expect_tree(const struct node *tree, uint32_t depth)
{
    EXPECT(tree->id == depth && tree->count == 2);
    if (!depth)
        return 1;
    return 1 + node_expect_tree(tree->at[0], depth - 1) + node_expect_tree(tree->at[1], depth - 1);
}

void node_expect_list(const struct node *list, size_t length)
{
    for (; list; list = list->at[0])
        EXPECT(list->id == --length);
    EXPECT(length == 0);
}
