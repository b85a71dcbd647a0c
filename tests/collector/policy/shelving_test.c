/* What goes on the shelf, as tables of numbers. */
#include "collector/policy/shelving.h"
#include "tests/unit/suite.h"

static const struct {
    size_t resident_mib, wished_mib;
    struct headroom headroom;
    bool watches;
    size_t excess_mib;
} pressures[] = {
    {4000, 0, {SIZE_MAX, false}, false, 0},
    {40, 256, {216 * MIB, false}, false, 0},
    {128, 256, {128 * MIB, false}, true, 0},
    {240, 256, {16 * MIB, false}, true, 48},
    {1000, 256, {0, false}, true, 808},
    /* Huge blocks that were never touched. */
    {40, 256, {0, false}, false, 0},
    /* The cgroup is the nearer. */
    {90, 256, {10 * MIB, true}, true, 15},
    {90, 0, {10 * MIB, true}, true, 15},
};

START_TEST(only_a_near_limit_sends_reachable_pages_away)
{
    struct pressure pressure = shelving_pressure(
        (struct shelving_plan){pressures[_i].headroom,
                               .wished_limit_bytes = pressures[_i].wished_mib * MIB},
        pressures[_i].resident_mib * MIB);
    ck_assert_int_eq(pressure.watches, pressures[_i].watches);
    ck_assert_uint_eq(pressure.excess_bytes, pressures[_i].excess_mib * MIB);
}
END_TEST

/* Of a span of 1000 slots in 16 pages. */
static const struct {
    size_t lost, live, live_pages, earlier_live;
    bool was_half_lost, closed, thorough;
    enum span_fate fate;
} fates[] = {
    {1000, 0, 0, 0, false, false, false, FATE_SHELVED},
    {499, 0, 0, 0, true, false, true, FATE_OPEN},
    {600, 0, 0, 0, false, false, false, FATE_OPEN},
    {600, 0, 0, 0, true, false, false, FATE_SHELVED},
    {600, 0, 0, 0, false, false, true, FATE_SHELVED},
    {600, 300, 16, 400, true, false, false, FATE_CLOSED},
    {990, 3, 3, 5, true, true, false, FATE_CLOSED},
    {990, 3, 3, 3, true, true, false, FATE_SHELVED},
    {990, 9, 9, 9, true, true, true, FATE_CLOSED},
};

START_TEST(span_is_closed_and_then_shelved_as_it_drains)
{
    struct census census = {1000,
                            fates[_i].lost,
                            fates[_i].live,
                            16,
                            fates[_i].live_pages,
                            fates[_i].closed,
                            fates[_i].was_half_lost,
                            fates[_i].earlier_live};
    ck_assert_int_eq(shelving_fate(census, fates[_i].thorough), fates[_i].fate);
}
END_TEST

START_TEST(each_return_lengthens_the_stay_up_to_a_bound)
{
    ck_assert_uint_eq(shelving_stay_ns(0), 0);
    ck_assert_uint_eq(shelving_stay_ns(1), 5 * SECOND_NS);
    ck_assert_uint_eq(shelving_stay_ns(3), 80 * SECOND_NS);
    ck_assert_uint_eq(shelving_stay_ns(UINT8_MAX), 5120 * SECOND_NS);
}
END_TEST

static const struct {
    struct disk_figures figures;
    size_t room;
} rooms[] = {
    {{SIZE_MAX, 500, 1000, 300}, 200}, {{SIZE_MAX, 0, 1000, 90}, 0}, {{80, 30, 1000, 90}, 50},
    {{800, 30, 1000, 90}, 90},         {{0, 0, 1000, 1000}, 0},
};

START_TEST(disk_is_bounded_by_the_wish_or_else_by_a_tenth)
{
    ck_assert_uint_eq(shelving_disk_room(rooms[_i].figures), rooms[_i].room);
}
END_TEST

START_TEST(steering_lasts_while_lost_blocks_strand_or_it_spares_them)
{
    ck_assert(shelving_steers((struct steering_figures){4 * MIB, 2 * MIB, 0}));
    ck_assert(shelving_steers((struct steering_figures){4 * MIB, 4 * MIB, MIB}));
    ck_assert(!shelving_steers((struct steering_figures){4 * MIB, 4 * MIB, 0}));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shelving");
    TCase *tests = tcase_create("shelving");
    tcase_add_loop_test(tests, only_a_near_limit_sends_reachable_pages_away, 0,
                        COUNT_OF(pressures));
    tcase_add_loop_test(tests, span_is_closed_and_then_shelved_as_it_drains, 0, COUNT_OF(fates));
    tcase_add_loop_test(tests, disk_is_bounded_by_the_wish_or_else_by_a_tenth, 0, COUNT_OF(rooms));
    tcase_add_test(tests, each_return_lengthens_the_stay_up_to_a_bound);
    tcase_add_test(tests, steering_lasts_while_lost_blocks_strand_or_it_spares_them);
    suite_add_tcase(suite, tests);
    return suite;
}
