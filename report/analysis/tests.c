#include "report/analysis/tests.h"

#include <stdlib.h>
#include <string.h>

struct test *tests_get(struct tests *tests, const char *name, bool marked)
{
    uint64_t key[] = {(uintptr_t)name, marked};
    bool added;
    struct test *test = table_get(&tests->all, key, sizeof key, sizeof *test, &added);
    if (added) {
        *test = (struct test){name, .marked = marked};
        tests->marked_count += marked;
    }
    return test;
}

struct share *tests_share(struct tests *tests, struct test *test, struct group *group)
{
    const void *key[] = {test, group};
    struct share *share = table_get(&tests->shares, key, sizeof key, sizeof *share, NULL);
    share->test = test;
    share->group = group;
    return share;
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = *(const struct share *const *)left;
    const struct share *b = *(const struct share *const *)right;
    int order = COMPARE(a->group->indirect, b->group->indirect);
    order = order ? order : COMPARE(b->amount.bytes, a->amount.bytes);
    order = order ? order : COMPARE(a->group->arrival, b->group->arrival);
    return order ? order : strcmp(a->test->name, b->test->name);
}

static int compare_tests(const void *left, const void *right)
{
    const struct test *a = *(const struct test *const *)left;
    const struct test *b = *(const struct test *const *)right;
    int order = COMPARE(b->lost.bytes, a->lost.bytes);
    return order ? order : strcmp(a->name, b->name);
}

void tests_finish(struct tests *tests)
{
    ARRAY_SORT(tests->shares.values, compare_shares);
    for (size_t i = 0; i < tests->shares.values.count; i++) {
        struct share *share = tests->shares.values.items[i];
        if (share->group->known)
            continue;
        if (share->test->shares.count == 0)
            ARRAY_APPEND(tests->leaking, share->test);
        amount_add(&share->test->lost, share->amount);
        ARRAY_APPEND(share->test->shares, share);
        if (share->test->marked)
            ARRAY_APPEND(share->group->shares, share);
    }
    ARRAY_SORT(tests->leaking, compare_tests);
}

void tests_free(struct tests *tests)
{
    for (size_t i = 0; i < tests->all.values.count; i++)
        free(((struct test *)tests->all.values.items[i])->shares.items);
    table_free(&tests->all);
    table_free(&tests->shares);
    free(tests->leaking.items);
}
