#include "collector/heap/arena.h"
#include "collector/heap/chunks.h"
#include "collector/heap/huge_pages.h"
#include "collector/heap/purge.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static struct slot slot_of(const void *block)
{
    struct slot slot;
    if (!heap_resolve(&fake.heap, (uintptr_t)block, &slot))
        ck_abort_msg("%p is in no slot", block);
    return slot;
}

START_TEST(every_request_gets_the_smallest_class_with_a_byte_to_spare)
{
    for (size_t request = 0; request < LARGEST_SLOT_BYTES; request++) {
        unsigned index = size_class_of(request);
        if (index >= CLASS_COUNT || size_classes[index].slot_bytes <= request ||
            (index && size_classes[index - 1].slot_bytes > request))
            ck_abort_msg("%zu bytes get class %u", request, index);
    }
    ck_assert_uint_eq(size_classes[CACHED_CLASS_COUNT - 1].slot_bytes, LARGEST_CACHED_BYTES);
}
END_TEST

START_TEST(multiplying_divides_exactly_throughout_a_span)
{
    for (const struct size_class *class = size_classes; class < size_classes + CLASS_COUNT;
         class ++)
        for (size_t offset = 0; offset < (size_t) class->chunks * CHUNK_BYTES; offset += 16)
            if (size_class_index(class->reciprocal, offset + 15) != offset / class->slot_bytes)
                ck_abort_msg("offset %zu in slots of %u", offset, class->slot_bytes);
}
END_TEST

START_TEST(fast_free_accepts_only_the_start_of_a_block)
{
    for (unsigned index = 0; index < CACHED_CLASS_COUNT; index++) {
        uintptr_t span = 0;
        for (size_t i = 0; i < size_classes[index].slots; i++)
            span = align_down((uintptr_t)fake_allocate(size_classes[index].slot_bytes - 1),
                              CHUNK_BYTES);
        for (uintptr_t at = span; at < span + CHUNK_BYTES; at++) {
            struct cached found;
            fake.cache->reach_chunks = heap_chunk_count(&fake.heap);
            bool accepted = cache_find(fake.cache, (void *)at, &found);
            if (accepted != fake_is_block((void *)at) ||
                (accepted &&
                 (found.size_class != index || found.slot_bytes != size_classes[index].slot_bytes)))
                ck_abort_msg("offset %zu of class %u", at - span, index);
        }
    }
}
END_TEST

struct model {
    unsigned char *block;
    size_t bytes;
    unsigned char fill;
};

static bool holds_only(const unsigned char *block, size_t bytes, unsigned char fill)
{
    return !bytes || (block && block[0] == fill && memcmp(block, block + 1, bytes - 1) == 0);
}

static void replace_at_random(struct cache *cache, struct model *model, uint64_t *seed)
{
    uint64_t choice = fake_random(seed);
    size_t bytes = fake_random(seed) % (choice % 256 ? 16U << choice % 11 : 3 * MIB);
    size_t alignment = choice >> 8 & 7 ? 0 : (size_t)1 << (choice >> 11) % 19;
    bool zeroed = choice >> 20 & 1, resizes = model->block && choice >> 21 & 1 && !alignment;
    struct slot old = model->block ? slot_of(model->block) : (struct slot){0};
    size_t kept = resizes ? min_size(bytes, model->bytes) : 0;
    if (!holds_only(model->block, model->bytes, model->fill))
        ck_abort_msg("a block of %zu bytes was damaged", model->bytes);

    unsigned char *block = model->block;
    if (!resizes || !block_resize(&fake.heap, &old, bytes)) {
        block = block_allocate(&fake.heap, cache,
                               (struct request){bytes, alignment, zeroed, TYPE_MALLOC});
        if (!block || (uintptr_t)block % max_size(alignment, 16) ||
            (zeroed && !holds_only(block, bytes, 0)))
            ck_abort_msg("%zu bytes aligned to %zu came as %p", bytes, alignment, (void *)block);
        if (resizes)
            block_move(&fake.heap, block, &old, bytes);
        if (model->block)
            block_free(&fake.heap, cache, &old);
    }
    if (slot_of(block + bytes).start != (uintptr_t)block || !holds_only(block, kept, model->fill))
        ck_abort_msg("a block of %zu bytes lacks its padding or its contents", bytes);
    *model = (struct model){block, bytes, (unsigned char)(choice >> 24 | 1)};
    memset(block, model->fill, bytes);
}

START_TEST(random_use_keeps_contents_and_invariants)
{
    static struct model models[300];
    uint64_t seed = (uint64_t)_i;
    for (int step = 0; step < 10000; step++) {
        replace_at_random(fake.cache, &models[fake_random(&seed) % COUNT_OF(models)], &seed);
        if (step % 500 == 0)
            fake_verify_heap();
        if (step % 3000 == 0)
            purge_all(&fake.heap);
    }
    for (size_t i = 0; i < COUNT_OF(models); i++)
        fake_free(models[i].block);
    cache_drain(&fake.heap, fake.cache);
    arenas_trim(&fake.heap);
    purge_all(&fake.heap);
    fake_verify_heap();
    arenas_count_pending(&fake.heap);
    ck_assert_uint_eq(heap_used_bytes(&fake.heap), 0);
    ck_assert_uint_eq(heap_footprint_bytes(&fake.heap), 0);
}
END_TEST

static void *_Atomic mailboxes[128];

static void *swap_blocks(void *argument)
{
    uint64_t seed = (uintptr_t)argument;
    struct cache *cache = cache_create(&fake.heap);
    for (int i = 0; i < 30000; i++) {
        size_t bytes = 16 + fake_random(&seed) % (i % 64 ? 200 : 20000);
        size_t *block = block_allocate(&fake.heap, cache, (struct request){.bytes = bytes});
        block[0] = block[bytes / 8 - 1] = bytes;
        if (!(block = atomic_exchange(&mailboxes[fake_random(&seed) % COUNT_OF(mailboxes)], block)))
            continue;
        struct slot slot = slot_of(block);
        if (block[block[0] / 8 - 1] != block[0])
            ck_abort_msg("a block was handed out twice");
        block_free(&fake.heap, cache, &slot);
    }
    cache_destroy(&fake.heap, cache);
    return NULL;
}

START_TEST(threads_free_each_others_blocks)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, swap_blocks, (void *)i), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    size_t held_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(mailboxes); i++)
        held_bytes += slot_of(mailboxes[i]).bytes;
    fake_verify_heap();
    arenas_count_pending(&fake.heap);
    ck_assert_uint_eq(heap_used_bytes(&fake.heap), held_bytes);
}
END_TEST

START_TEST(heap_steps_over_a_strangers_mapping)
{
    uintptr_t start = heap_range(&fake.heap).end + 3 * MIB;
    struct range stranger = {start, start + os_page_bytes()};
    ck_assert_int_eq(os_map_at(stranger), 0);
    for (int i = 0; i < 20; i++) {
        struct slot slot = slot_of(fake_allocate(MIB));
        struct range block = {slot.start, slot.start + slot.bytes};
        ck_assert_uint_eq(range_bytes(range_overlap(stranger, block)), 0);
    }
    struct slot slot;
    ck_assert(!heap_resolve(&fake.heap, stranger.start, &slot));
    fake_verify_heap();
}
END_TEST

START_TEST(large_block_grows_in_place_and_goes_back_when_freed)
{
    char *block = fake_allocate(MIB);
    struct slot slot = slot_of(block);
    ck_assert(block_resize(&fake.heap, &slot, 200 * MIB));
    block[200 * MIB - 1] = 1;
    fake_free(block);
    ck_assert_uint_lt(heap_footprint_bytes(&fake.heap), 8 * MIB);
    ck_assert(!os_is_readable((uintptr_t)block + 100 * MIB));
    fake_verify_heap();
}
END_TEST

static bool is_resident(size_t chunk)
{
    unsigned char resident = 0;
    ck_assert_int_eq(mincore((void *)chunk_range(&fake.heap, chunk, 1).start, 1, &resident), 0);
    return resident & 1;
}

START_TEST(pages_are_made_ready_ahead_of_a_large_heap_and_go_back_unused)
{
    const _Atomic bool cancel = false;
    while (!huge_pages_run_short(&fake.heap))
        fake_allocate(8000);
    ck_assert_uint_gt(heap_used_bytes(&fake.heap), 32 * MIB);
    huge_pages_prepare(&fake.heap, &cancel);
    size_t last = fake.heap.chunks.ready_end - 1;
    ck_assert(!huge_pages_run_short(&fake.heap));
    ck_assert(span_kind(&fake.heap.spans[last]) == SPAN_FREE && is_resident(last));
    fake_verify_heap();
    purge_all(&fake.heap);
    ck_assert(!is_resident(last));
}
END_TEST

START_TEST(stack_that_went_out_of_use_is_emptied_as_the_heap_grows)
{
    unsigned unused = size_class_of(100);
    fake_free(fake_allocate(100));
    ck_assert(fake.cache->top[unused] > fake.cache->bottom[unused]);
    while (heap_used_bytes(&fake.heap) < 16 * MIB)
        fake_allocate(8000);
    ck_assert(fake.cache->top[unused] == fake.cache->bottom[unused]);
    fake_verify_heap();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("heap");
    TCase *tests = tcase_create("heap");
    tcase_add_checked_fixture(tests, fake_setup, NULL);
    tcase_add_test(tests, every_request_gets_the_smallest_class_with_a_byte_to_spare);
    tcase_add_test(tests, multiplying_divides_exactly_throughout_a_span);
    tcase_add_test(tests, fast_free_accepts_only_the_start_of_a_block);
    tcase_add_loop_test(tests, random_use_keeps_contents_and_invariants, 0, 3);
    tcase_add_test(tests, heap_steps_over_a_strangers_mapping);
    tcase_add_test(tests, large_block_grows_in_place_and_goes_back_when_freed);
    tcase_add_test(tests, pages_are_made_ready_ahead_of_a_large_heap_and_go_back_unused);
    tcase_add_test(tests, stack_that_went_out_of_use_is_emptied_as_the_heap_grows);
    suite_add_tcase(suite, tests);

    TCase *threads = tcase_create("threads");
    tcase_add_checked_fixture(threads, fake_setup, NULL);
    tcase_add_test(threads, threads_free_each_others_blocks);
    suite_add_tcase(suite, threads);
    return suite;
}
