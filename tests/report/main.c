#include "tests/report/suites.h"

void read_sketch(struct sketch *sketch, struct snapshot *snapshot, struct graph *graph)
{
    struct failure failure;
    ck_assert_msg(snapshot_read(snapshot, sketch_finish(sketch), &failure) &&
                      graph_read(graph, snapshot, GRAPH_OFFSETS, &failure),
                  "%s", failure.reason);
}

void add_sketch(struct sketch *sketch, struct findings *findings)
{
    struct snapshot snapshot;
    struct failure failure;
    ck_assert_msg(snapshot_read(&snapshot, sketch_finish(sketch), &failure) &&
                      findings_add(findings, &snapshot, &failure),
                  "%s", failure.reason);
    snapshot_free(&snapshot);
}

int main(void)
{
    Suite *suite = suite_create("report");
    TCase *cases[] = {graph_tests(), leak_tests(), reader_tests(), suppression_tests()};
    for (size_t i = 0; i < sizeof cases / sizeof(TCase *); i++) {
        tcase_set_timeout(cases[i], 60);
        suite_add_tcase(suite, cases[i]);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
