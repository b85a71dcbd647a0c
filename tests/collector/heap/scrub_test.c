/* What scrubbing may cost. */
#include "collector/heap/scrub.h"
#include "tests/unit/suite.h"

static struct heap heap;

/* With no time passing, which would earn some too. */
static size_t blocks_afforded(struct scrub_credit *credit)
{
    size_t count = 0;
    credit->earned_at_ns = UINT64_MAX;
    scrub_earn(&heap, credit, 0);
    while (scrub_spend(&heap, credit, KIB))
        count++;
    return count;
}

START_TEST(leak_pays_for_scrubbing_only_while_it_runs)
{
    struct scrub_credit credit = scrub_open_credit(false);
    heap.modes =
        (struct heap_modes){.scrubbing = SCRUB_FOR_A_LEAK, .cycles = 1, .leak_from_bytes = MIB};
    heap.used_bytes = MIB + 4 * KIB;
    ck_assert_uint_eq(blocks_afforded(&credit), 256);
    ck_assert_uint_eq(blocks_afforded(&credit), 0);
    heap.used_bytes = MIB;
    ck_assert_uint_eq(blocks_afforded(&credit), 0);
    heap.used_bytes = MIB + 5 * KIB;
    ck_assert_uint_eq(blocks_afforded(&credit), 64);
}
END_TEST

START_TEST(place_is_rare_only_at_first)
{
    for (int i = 0; i < 10; i++)
        ck_assert(scrub_is_rare(0x1000, 0x7000, 64 * KIB) == (i < 4));
    ck_assert(scrub_is_rare(0x1008, 0x7000, 64 * KIB) && scrub_is_rare(0x1000, 0x7040, 64 * KIB));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scrub");
    TCase *tests = tcase_create("scrub");
    tcase_add_test(tests, leak_pays_for_scrubbing_only_while_it_runs);
    tcase_add_test(tests, place_is_rare_only_at_first);
    suite_add_tcase(suite, tests);
    return suite;
}
