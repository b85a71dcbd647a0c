/* How many chance matches get through, in a heap that exists only as marks. */
#include "collector/mark/noise.h"
#include "tests/collector/fake_world.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

enum { SLICE_BYTES = 4096, BLOCK_CHUNKS = 256 * MIB / CHUNK_BYTES };

#define HEAP_START ((uintptr_t)0x10c0 << 32)
#define OUTSIDE_HEAP ((uintptr_t)1 << 40)

static struct marks marks;
static struct marker marker = {.marks = &marks};
static uint8_t slice[SLICE_BYTES];

/* Of white blocks of 256 MiB. */
static void imagine_heap(size_t bytes)
{
    static _Atomic uint8_t mark_bytes[2 * STATE_LINE_BYTES] = {[STATE_LINE_BYTES] = MARK_WHITE};
    marks = (struct marks){{HEAP_START, HEAP_START + bytes}, .bytes = mark_bytes};
    marks.entries = calloc(marks_chunk_count(&marks), sizeof *marks.entries);
    for (size_t chunk = 0; chunk < marks_chunk_count(&marks); chunk++)
        marks.entries[chunk] =
            (struct mark_entry){0, BLOCK_CHUNKS << ENTRY_SIZE_SHIFT | ENTRY_LARGE,
                                (uint32_t)align_down(chunk, BLOCK_CHUNKS), 1};
    marker.filter = filter_for(marks.heap);
}

static void fill_slice(uint64_t *seed, bool with_doubles)
{
    for (size_t at = 0; at < SLICE_BYTES; at += sizeof(uint64_t)) {
        uint64_t word = fake_random(seed);
        word = with_doubles ? word >> 12 | (uint64_t)0x3fe << 52 : word;
        memcpy(slice + at, &word, sizeof word);
    }
}

static size_t sift_slice(size_t *matches)
{
    static uintptr_t found[2 * SLICE_BYTES];
    uintptr_t *end = filter_scan_portable(&marker.filter, slice, SLICE_BYTES, found);
    *matches += (size_t)(end - found);
    return (size_t)(noise_sift_if_due(&marker, OUTSIDE_HEAP, slice, SLICE_BYTES, found, end) -
                    found);
}

START_TEST(hardly_any_chance_match_gets_through_in_a_huge_heap)
{
    uint64_t seed = 1;
    size_t matches = 0, kept = 0;
    imagine_heap(64 * GIB);
    for (size_t i = 0; i < 4096; i++) {
        fill_slice(&seed, _i);
        kept += sift_slice(&matches);
    }
    ck_assert_uint_gt(matches, 1000);
    ck_assert_uint_le(kept, 1);
}
END_TEST

static const struct {
    size_t offset, interior;
    uint64_t tag;
    bool among_doubles;
    size_t kept;
} words[] = {
    {2001, 5000, 0, false, 1},     {2001, 0, 0xbeef, false, 1},    {2000, 63, 0xbeef, false, 1},
    {2000, 5000, 0xfffa, true, 1}, {2000, 5000, 0xbeef, false, 0},
};

START_TEST(lone_word_counts_unless_it_is_both_tagged_and_deep)
{
    uint64_t seed = 2, word = (HEAP_START + words[_i].interior) | words[_i].tag << 48;
    size_t matches = 0;
    imagine_heap(256 * MIB);
    fill_slice(&seed, words[_i].among_doubles);
    memcpy(slice + words[_i].offset, &word, sizeof word);
    ck_assert_uint_eq(sift_slice(&matches), words[_i].kept);
    ck_assert(words[_i].kept || noise_may_surround(slice, SLICE_BYTES, words[_i].offset));

    memset(slice + words[_i].offset - 100, 0, 100);
    ck_assert_uint_eq(sift_slice(&matches), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("noise");
    TCase *tests = tcase_create("noise");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, hardly_any_chance_match_gets_through_in_a_huge_heap, 0, 2);
    tcase_add_loop_test(tests, lone_word_counts_unless_it_is_both_tagged_and_deep, 0,
                        COUNT_OF(words));
    suite_add_tcase(suite, tests);
    return suite;
}
