#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/precise/nodes.h"

static struct node *root;

static void open_debug(int configuration, unsigned flags)
{
    heap_open_with(configuration, (struct tracegc_heap_options){.debug = flags});
    EXPECT(tracegc_heap_add_roots(heap, &root, 1));
}

START_TEST(stress_moves_every_object_at_every_allocation)
{
    open_debug(_i, TRACEGC_DEBUG_ALL);
    for (uint32_t id = 0; id < 100; id++) {
        const struct node *before = root;
        EXPECT(node_push(&root, id));
        EXPECT(!id || root->at[0] != before);
    }
    node_expect_list(root, 100);
    ck_assert_uint_eq(heap_stats().full_collections, 100);
}
END_TEST

START_TEST(poison_fills_what_was_left)
{
    open_debug(_i, TRACEGC_DEBUG_POISON);
    root = node_new(NODE_STRONG, 0, 0);
    const struct node *forgotten = node_new(NODE_STRONG, 0, 1);
    heap_collect();
    ck_assert_uint_eq(forgotten->id, 0xdbdbdbdb);
}
END_TEST

START_TEST(verify_reports_without_aborting_or_any_flag)
{
    open_debug(_i, 0);
    root = node_new(NODE_STRONG, 1, 0);
    /* Too big to share the root's block. */
    struct node *forgotten = node_new(NODE_STRONG, LARGE_COUNT - 2, 1);
    heap_collect();
    root->at[0] = forgotten;
    ck_assert_ptr_nonnull(strstr(tracegc_heap_verify(heap), "stale reference"));
    ck_assert_ptr_nonnull(strstr(tracegc_heap_verify(heap), "at offset 8 of object"));
    root->at[0] = NULL;
    heap_expect_sound();
}
END_TEST

static void read_after_many_collections(size_t count)
{
    open_debug(0, TRACEGC_DEBUG_PROTECT);
    const volatile struct node *forgotten = node_new(NODE_STRONG, count, 1);
    for (int round = 0; round < 20; round++)
        heap_collect();
    _exit((int)forgotten->id);
}

static void read_forgotten_object(void)
{
    read_after_many_collections(0);
}

static void read_forgotten_large_object(void)
{
    read_after_many_collections(LARGE_COUNT);
}

static void store_forgotten_object(void)
{
    open_debug(0, TRACEGC_DEBUG_ALL);
    struct node *forgotten = node_new(NODE_STRONG, 0, 1);
    root = node_new(NODE_STRONG, 1, 0);
    root->at[0] = forgotten;
}

static void point_inside(size_t count)
{
    open_debug(0, TRACEGC_DEBUG_VERIFY);
    root = (struct node *)&node_new(NODE_STRONG, count, 0)->at[1];
}

static void point_inside_small_object(void)
{
    point_inside(4);
}

static void point_inside_large_object(void)
{
    point_inside(LARGE_COUNT);
}

static void skip_barrier(size_t count)
{
    open_debug(GENERATIONS, TRACEGC_DEBUG_VERIFY);
    root = node_new(NODE_STRONG, count, 0);
    while ((uintptr_t)root - heap->young_start < heap->young_bytes)
        heap_collect_young();
    root->at[0] = node_new(NODE_STRONG, 0, 1);
}

static void skip_barrier_of_small_object(void)
{
    skip_barrier(1);
}

static void skip_barrier_of_large_object(void)
{
    skip_barrier(LARGE_COUNT);
}

static void overstate_size(void)
{
    open_debug(0, TRACEGC_DEBUG_VERIFY);
    root = node_new(NODE_STRONG, 1, 0);
    node_new(NODE_STRONG, 9, 0);
    root->count = 2;
}

static void overstate_size_unverified(void)
{
    open_debug(0, 0);
    root = node_new(NODE_BYTES, 1, 0);
    root->count = 2;
}

static void trace_one_too_many(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    struct node *node = object;
    (void)tag;
    tracegc_visit(tracer, &node->at[node->count]);
}

static void trace_beyond_object(void)
{
    const struct tracegc_model model = {.size = node_model->size, .trace = trace_one_too_many};
    const struct tracegc_heap_options options = {.debug = TRACEGC_DEBUG_VERIFY};
    heap = tracegc_heap_create(&model, &options);
    EXPECT(tracegc_heap_add_roots(heap, &root, 1));
    root = node_new(NODE_STRONG, 1, 0);
    node_new(NODE_STRONG, 1, 0);
}

static void allocate_in_callback(struct tracegc_tracer *tracer, void *data)
{
    (void)tracer, (void)data;
    node_new(NODE_STRONG, 0, 0);
}

static void allocate_while_collecting(void)
{
    heap_open_with(0, (struct tracegc_heap_options){.visit_roots = allocate_in_callback});
    node_new(NODE_STRONG, 0, 0);
}

static void unpin_twice(void)
{
    open_debug(0, 0);
    tracegc_value value = (tracegc_value)node_new(NODE_STRONG, 0, 0);
    EXPECT(tracegc_pin(heap, value));
    tracegc_unpin(heap, value);
    tracegc_unpin(heap, value);
}

static void remove_unknown_roots(void)
{
    open_debug(0, 0);
    tracegc_heap_remove_roots(heap, &heap);
}

static void add_roots_inside_heap(void)
{
    open_debug(0, 0);
    tracegc_heap_add_roots(heap, node_new(NODE_STRONG, 1, 0)->at, 1);
}

static void use_tag_outside_mask(void)
{
    open_debug(0, TRACEGC_DEBUG_VERIFY);
    tracegc_new(heap, 1, 8);
}

static void root_a_reference(void)
{
    open_debug(0, TRACEGC_DEBUG_VERIFY);
    struct node *node = node_new(NODE_STRONG, 0, 0);
    TRACEGC_ROOTS(heap, node);
    heap_collect();
}

static void collect_while_stepped_out(void)
{
    open_debug(0, 0);
    tracegc_step_out(heap);
}

static void step_in_twice(void)
{
    open_debug(0, 0);
    tracegc_step_in(heap);
}

static void detach_first_thread(void)
{
    open_debug(0, 0);
    tracegc_thread_detach(heap);
}

static void destroy_while_shared(void)
{
    open_debug(0, 0);
    tracegc_thread_attach(heap, NULL, NULL);
    tracegc_heap_destroy(heap);
}

/* Each is followed by a collection. With no message, it must fault and not abort. */
static const struct misuse {
    void (*commit)(void);
    const char *message;
} misuses[] = {
    {read_forgotten_object, NULL},
    {read_forgotten_large_object, NULL},
    {store_forgotten_object, "stale reference"},
    {point_inside_small_object, "interior pointer"},
    {point_inside_large_object, "interior pointer"},
    {skip_barrier_of_small_object, "missed write barrier"},
    {skip_barrier_of_large_object, "missed write barrier"},
    {overstate_size, "the model gives a size beyond what was allocated"},
    {overstate_size_unverified, "the model's size function gave more bytes"},
    {trace_beyond_object, "the trace function visited a slot outside its object"},
    {allocate_while_collecting, "a trace function or root callback called into its heap"},
    {unpin_twice, "tracegc_unpin was given an object that is not pinned"},
    {remove_unknown_roots, "tracegc_heap_remove_roots was given slots that were not added"},
    {add_roots_inside_heap, "tracegc_heap_add_roots was given slots inside the heap"},
    {use_tag_outside_mask, "tracegc_new was given a tag with bits outside"},
    {root_a_reference, "TRACEGC_ROOTS was given a reference"},
    {collect_while_stepped_out, "a thread that had stepped out called into its heap"},
    {step_in_twice, "tracegc_step_in was called by a thread that had not stepped out"},
    {detach_first_thread, "tracegc_thread_detach was given what tracegc_heap_create returned"},
    {destroy_while_shared, "tracegc_heap_destroy was called while a thread was attached"},
};

START_TEST(each_misuse_is_caught_by_name)
{
    const struct misuse *misuse = &misuses[_i];
    int ends[2], status;
    ck_assert_int_eq(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(ends[1], STDERR_FILENO);
        misuse->commit();
        _exit(tracegc_heap_collect(heap));
    }
    close(ends[1]);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status));
    ck_assert_int_eq(WTERMSIG(status), misuse->message ? SIGABRT : SIGSEGV);
    char said[512] = "";
    if (misuse->message &&
        (read(ends[0], said, sizeof said - 1) < 0 || !strstr(said, misuse->message)))
        ck_abort_msg("expected \"%s\", but it said \"%s\"", misuse->message, said);
}
END_TEST

void add_debug_tests(TCase *tests)
{
    const TTest *all[] = {stress_moves_every_object_at_every_allocation, poison_fills_what_was_left,
                          verify_reports_without_aborting_or_any_flag, NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
    tcase_add_loop_test(tests, each_misuse_is_caught_by_name, 0, sizeof misuses / sizeof *misuses);
}
