#include "tests/precise/nodes.h"

void add_in_configurations(TCase *tests, const TTest *const *list, int configurations)
{
    for (; *list; list++)
        tcase_add_loop_test(tests, *list, 0, configurations);
}

void add_in_each_mode(TCase *tests, const TTest *const *list)
{
    for (; *list; list++)
        for (int configuration = 0; configuration < CONFIGURATIONS; configuration++)
            if (!(configuration & (BREADTH_FIRST | FUNCTION_POINTERS)))
                tcase_add_loop_test(tests, *list, configuration, configuration + 1);
}

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

int main(void)
{
    Suite *suite = suite_create("precise");
    add_case(suite, "copying", add_copying_tests);
    add_case(suite, "tags", add_tag_tests);
    add_case(suite, "roots", add_root_tests);
    add_case(suite, "growth", add_growth_tests);
    add_case(suite, "generations", add_generation_tests);
    add_case(suite, "pins", add_pin_tests);
    add_case(suite, "weak", add_weak_tests);
    add_case(suite, "finalizers", add_finalizer_tests);
    add_case(suite, "debug", add_debug_tests);
    add_case(suite, "in-place", add_in_place_tests);
    add_case(suite, "threads", add_thread_tests);
    add_case(suite, "shared-random", add_shared_random_tests);
    add_case(suite, "random", add_random_tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
