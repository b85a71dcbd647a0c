/* Runs the sampler on a simulated clock, so every figure is exact for its seed. */
#include "inspect/sampler.h"
#include "tests/unit/suite.h"

#include <math.h>

enum { LEAST_MEAN_BYTES = 16 << 10, SAMPLE_NS = 1000 };

struct simulation {
    struct sampler sampler;
    ptrdiff_t countdown;
    uint64_t now_ns, samples;
};

static void start(struct simulation *simulation)
{
    *simulation = (struct simulation){.now_ns = 1};
    sampler_first_interval(&simulation->sampler, 512 * KIB, LEAST_MEAN_BYTES, 1);
    simulation->sampler.random = 1;
}

/* Returns the allocation's weight, or 0 if it is not sampled. */
static uint64_t allocate(struct simulation *simulation, size_t bytes, uint64_t after_ns)
{
    struct sampler *sampler = &simulation->sampler;
    simulation->now_ns += after_ns;
    if ((simulation->countdown -= (ptrdiff_t)bytes) >= 0) {
        size_t shorter = sampler_reconsider(sampler, LEAST_MEAN_BYTES, simulation->now_ns);
        simulation->countdown = shorter ? (ptrdiff_t)shorter : simulation->countdown;
        return 0;
    }
    uint64_t weight = sampler_weight(sampler->mean_bytes, bytes, bytes), now = simulation->now_ns;
    simulation->now_ns += SAMPLE_NS;
    simulation->samples++;
    simulation->countdown =
        (ptrdiff_t)sampler_next_interval(sampler, LEAST_MEAN_BYTES, now, simulation->now_ns);
    return weight;
}

START_TEST(weight_is_inverse_of_chance)
{
    for (size_t mean = 2; mean <= 4 * GIB; mean *= 7) {
        for (size_t bytes = 1; bytes < 64 * GIB; bytes *= 3) {
            double exact = 1e6 / -expm1(-(double)bytes / (double)mean);
            ck_assert_double_eq_tol((double)sampler_weight(mean, bytes, 1000000) / exact, 1, 0.001);
        }
    }
}
END_TEST

START_TEST(estimates_are_unbiased_for_each_size_of_a_pattern)
{
    static const size_t sizes[] = {64, 4096, 64, 300000};
    enum { ROUNDS = 3000000 };
    uint64_t estimates[COUNT_OF(sizes)] = {0};
    struct simulation simulation;
    start(&simulation);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            estimates[i] += allocate(&simulation, sizes[i], round / 1000 % 2 ? 30000 : 300000);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ck_assert_double_eq_tol((double)estimates[i] / (double)(ROUNDS * sizes[i]), 1,
                                sizes[i] < 100 ? 0.2 : 0.03);
}
END_TEST

START_TEST(samples_take_under_a_hundredth_of_the_time)
{
    struct simulation simulation;
    start(&simulation);
    for (int i = 0; i < 5000000; i++)
        allocate(&simulation, (size_t)64 << 5 * _i, 50);
    ck_assert_uint_gt(simulation.samples, 100);
    ck_assert_uint_lt(simulation.samples * SAMPLE_NS, simulation.now_ns / 100);
}
END_TEST

START_TEST(slow_leak_after_a_burst_is_soon_sampled)
{
    struct simulation simulation;
    start(&simulation);
    for (int i = 0; i < 100000; i++)
        allocate(&simulation, MIB, 50);
    simulation.samples = 0;
    for (int i = 0; i < 2000; i++)
        allocate(&simulation, 200, MS_NS);
    ck_assert_uint_gt(simulation.samples, 5);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("sampler");
    tcase_add_test(tests, weight_is_inverse_of_chance);
    tcase_add_test(tests, estimates_are_unbiased_for_each_size_of_a_pattern);
    tcase_add_loop_test(tests, samples_take_under_a_hundredth_of_the_time, 0, 4);
    tcase_add_test(tests, slow_leak_after_a_burst_is_soon_sampled);
    Suite *suite = suite_create("sampler");
    suite_add_tcase(suite, tests);
    return suite;
}
