/* Payloads with no header, under tags at both ends of the word. */
#include <string.h>

#include "tests/precise/nodes.h"

/* A tuple's length, or a blob's in bytes, is in the top 16 bits of the values that refer to it. */
enum { INTEGER = 1, TUPLE = 2, BLOB = 3, KIND_MASK = 7, LENGTH_SHIFT = 48, CLEARED = INTEGER };
#define TAG_MASK (KIND_MASK | (uintptr_t)0xffff << LENGTH_SHIFT)

static bool is_immediate(tracegc_value value)
{
    return (value & KIND_MASK) == INTEGER;
}

static bool is_pointer_free(const void *object, uintptr_t tag)
{
    (void)object;
    return (tag & KIND_MASK) == BLOB;
}

static size_t size(const void *object, uintptr_t tag)
{
    return (tag >> LENGTH_SHIFT) * (is_pointer_free(object, tag) ? 1 : sizeof(tracegc_value));
}

static void trace(struct tracegc_tracer *tracer, void *object, uintptr_t tag)
{
    for (size_t index = 0; index < tag >> LENGTH_SHIFT; index++)
        tracegc_visit(tracer, (tracegc_value *)object + index);
}

TRACEGC_MODEL(tagged, .size = size, .trace = trace, .tag_mask = TAG_MASK,
              .is_immediate = is_immediate, .is_pointer_free = is_pointer_free, .cleared = CLEARED);

static tracegc_value weak_root;

static void visit_roots(struct tracegc_tracer *tracer, void *data)
{
    tracegc_visit_weak(tracer, data);
}

static void open_tagged(int configuration)
{
    struct tracegc_model model = tagged;
    model.copy = configuration & FUNCTION_POINTERS ? NULL : model.copy;
    struct tracegc_heap_options options = {
        .visit_roots = visit_roots,
        .roots_data = &weak_root,
        .order = configuration & BREADTH_FIRST ? TRACEGC_BREADTH_FIRST : TRACEGC_DEPTH_FIRST,
        .nursery_bytes = configuration & GENERATIONS ? NURSERY_BYTES : 0,
        .mode = configuration & IN_PLACE ? TRACEGC_IN_PLACE : TRACEGC_COPYING,
        .debug = TRACEGC_DEBUG_POISON | TRACEGC_DEBUG_VERIFY};
    heap = tracegc_heap_create(&model, &options);
    ck_assert_ptr_nonnull(heap);
}

static tracegc_value make(uintptr_t kind, size_t length)
{
    uintptr_t tag = kind | length << LENGTH_SHIFT;
    void *object = tracegc_new(heap, tag, size(NULL, tag));
    EXPECT(object);
    return (tracegc_value)object | tag;
}

static tracegc_value *fields(tracegc_value value)
{
    return (tracegc_value *)(value & ~TAG_MASK);
}

START_TEST(the_tag_alone_gives_kind_and_size)
{
    enum { LENGTHS = 100 };
    open_tagged(_i);
    tracegc_value all = make(TUPLE, LENGTHS);
    TRACEGC_ROOTS(heap, &all);
    size_t bytes = LENGTHS * sizeof all;
    for (size_t length = 0; length < LENGTHS; length++) {
        tracegc_value blob = make(BLOB, length);
        memset(fields(blob), (int)length, length);
        tracegc_write(heap, &fields(all)[length], blob);
        bytes += length ? (length + 7) / 8 * 8 : 8;
    }
    heap_collect_young();
    heap_collect();
    ck_assert_uint_eq(heap_stats().live_bytes, bytes);
    for (size_t length = 0; length < LENGTHS; length++) {
        tracegc_value blob = fields(all)[length];
        EXPECT((blob & TAG_MASK) == (BLOB | length << LENGTH_SHIFT));
        for (size_t index = 0; index < length; index++)
            EXPECT(((unsigned char *)fields(blob))[index] == length);
    }
}
END_TEST

START_TEST(an_immediate_that_looks_like_an_address_is_left_alone)
{
    open_tagged(_i);
    tracegc_value tuple = make(TUPLE, 1);
    tracegc_value integer = (tracegc_value)fields(make(TUPLE, 1)) | INTEGER, root = integer;
    TRACEGC_ROOTS(heap, &tuple, &root);
    fields(tuple)[0] = integer;
    heap_collect();
    ck_assert_uint_eq(fields(tuple)[0], integer);
    ck_assert_uint_eq(root, integer);
    ck_assert_uint_eq(heap_stats().live_bytes, sizeof tuple);
}
END_TEST

START_TEST(a_payload_that_looks_like_a_forwarding_address_is_copied)
{
    open_tagged(_i);
    tracegc_value blob = make(BLOB, 8);
    TRACEGC_ROOTS(heap, &blob);
    heap_collect();
    /* The blocks alternate, so this is where the second collection from now will put it. */
    tracegc_value in_to_space = (tracegc_value)fields(blob);
    fields(blob)[0] = in_to_space;
    heap_collect();
    heap_collect();
    ck_assert_uint_eq(fields(blob)[0], in_to_space);
    ck_assert_uint_eq(heap_stats().live_bytes, 8);
}
END_TEST

START_TEST(a_long_queue_of_tags_keeps_its_order)
{
    enum { LISTS = 100, LENGTH = 200 };
    open_tagged(_i);
    tracegc_value lists = make(TUPLE, LISTS);
    TRACEGC_ROOTS(heap, &lists);
    for (size_t index = 0; index < LISTS * LENGTH; index++) {
        tracegc_value cell = make(TUPLE, 2);
        fields(cell)[0] = index << 3 | INTEGER;
        fields(cell)[1] = fields(lists)[index % LISTS];
        tracegc_write(heap, &fields(lists)[index % LISTS], cell);
    }
    heap_collect();
    for (size_t list = 0; list < LISTS; list++) {
        size_t index = LISTS * LENGTH + list;
        for (tracegc_value cell = fields(lists)[list]; cell; cell = fields(cell)[1])
            EXPECT(fields(cell)[0] >> 3 == (index -= LISTS));
        EXPECT(index == list);
    }
}
END_TEST

START_TEST(a_large_payload_is_traced_by_the_tag_it_was_made_with)
{
    open_tagged(_i);
    tracegc_value blob = make(BLOB, 8), large = 0;
    TRACEGC_ROOTS(heap, &blob, &large);
    fields(blob)[0] = 42;
    large = make(TUPLE, LARGE_COUNT);
    fields(large)[LARGE_COUNT - 1] = blob;
    heap_collect_young();
    ck_assert_uint_eq(fields(large)[LARGE_COUNT - 1], blob);
    ck_assert_uint_eq(fields(blob)[0], 42);
}
END_TEST

START_TEST(a_weak_slot_keeps_its_tag_until_it_gets_the_cleared_value)
{
    open_tagged(_i);
    tracegc_value tuple = weak_root = make(TUPLE, 3);
    TRACEGC_ROOTS(heap, &tuple);
    heap_collect();
    ck_assert_uint_eq(weak_root, tuple);
    tuple = 0;
    heap_collect();
    ck_assert_uint_eq(weak_root, CLEARED);
}
END_TEST

void add_tag_tests(TCase *tests)
{
    const TTest *all[] = {the_tag_alone_gives_kind_and_size,
                          an_immediate_that_looks_like_an_address_is_left_alone,
                          a_payload_that_looks_like_a_forwarding_address_is_copied,
                          a_long_queue_of_tags_keeps_its_order,
                          a_large_payload_is_traced_by_the_tag_it_was_made_with,
                          a_weak_slot_keeps_its_tag_until_it_gets_the_cleared_value,
                          NULL};
    add_in_configurations(tests, all, CONFIGURATIONS);
}
