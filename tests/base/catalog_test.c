#include "base/catalog.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <string.h>

enum { KEYS = 50000, THREADS = 4 };

static struct catalog catalog;
static catalog_id ids[THREADS][KEYS];

/* Keys differ in length, and each is a prefix of others. */
static size_t make_key(uint32_t number, uint32_t key[8])
{
    for (size_t i = 0; i < 8; i++)
        key[i] = number / 8;
    return (number % 8 + 1) * sizeof *key;
}

static void *add_all(void *results)
{
    for (uint32_t number = 0, key[8]; number < KEYS; number++) {
        size_t bytes = make_key(number, key);
        catalog_id draft = catalog_draft(&catalog, bytes);
        memcpy(catalog_at(&catalog, draft), key, bytes);
        ((catalog_id *)results)[number] = catalog_publish(&catalog, draft, bytes);
    }
    return NULL;
}

static void count_record(void *count, catalog_id id)
{
    *(size_t *)count += id != 0;
}

START_TEST(racing_threads_agree_on_one_record_for_each_key)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_all, ids[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    size_t count = 0, wrong = 0;
    for (uint32_t number = 0, key[8]; number < KEYS; number++) {
        size_t bytes = make_key(number, key);
        catalog_id id = catalog_find(&catalog, key, bytes);
        wrong += !id || memcmp(catalog_at(&catalog, id), key, bytes) != 0;
        for (size_t i = 0; i < THREADS; i++)
            wrong += ids[i][number] != id;
    }
    catalog_each(&catalog, count_record, &count);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(count, KEYS);
}
END_TEST

START_TEST(draft_is_not_found)
{
    uint32_t key = 7;
    *(uint32_t *)catalog_at(&catalog, catalog_draft(&catalog, sizeof key)) = key;
    ck_assert_uint_eq(catalog_find(&catalog, &key, sizeof key), 0);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("catalog");
    tcase_add_test(tests, racing_threads_agree_on_one_record_for_each_key);
    tcase_add_test(tests, draft_is_not_found);
    Suite *suite = suite_create("catalog");
    suite_add_tcase(suite, tests);
    return suite;
}
