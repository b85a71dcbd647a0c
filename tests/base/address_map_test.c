#include "base/address_map.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

enum { KEYS = 3000 };

START_TEST(map_agrees_with_an_array)
{
    static uint64_t model[KEYS];
    struct address_map map = {0};
    size_t count = 0, wrong = 0;
    srandom(1);
    for (uint64_t step = 1; step < 500000; step++) {
        size_t key = (size_t)random() % KEYS;
        uintptr_t address = (key + 1) * 48;
        const struct address_entry *entry = address_map_get(&map, address);
        wrong += (entry ? entry->values[1] : 0) != model[key];
        count -= model[key] != 0;
        model[key] = random() % 2 ? step : 0;
        count += model[key] != 0;
        if (model[key])
            wrong += !address_map_put(&map, (struct address_entry){address, {0, step}});
        else
            address_map_remove(&map, address);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(map.count, count);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("address map");
    tcase_add_test(tests, map_agrees_with_an_array);
    Suite *suite = suite_create("address_map");
    suite_add_tcase(suite, tests);
    return suite;
}
