/*
 * Which test lost what. A block belongs to the test that was marked when it was allocated, or else
 * to the command line of its process, so every lost block has exactly one. All zero is empty.
 * Strings are [clean-text].
 */
#pragma once

#include "report/analysis/profile.h"

struct test {
    const char *name;
    bool marked;        /* or else the name is a command line */
    const char *gap;    /* why some process of it was not checked, or null */
    struct amount lost; /* after tests_finish, like the shares: without the baseline's */
    ARRAY(struct share *) shares;
};

/* The part of a group that one test lost. */
struct share {
    struct test *test;
    struct group *group;
    struct amount amount;
};

struct tests {
    struct table all; /* of struct test, in the order that they began */
    struct table shares;
    ARRAY(struct test *) leaking; /* after tests_finish: the largest first */
    size_t marked_count;
};

struct test *tests_get(struct tests *tests, const char *name, bool marked);
struct share *tests_share(struct tests *tests, struct test *test, struct group *group);

/* Call it once the groups are `known` or not. Fills in their shares too, the largest first. */
void tests_finish(struct tests *tests);
void tests_free(struct tests *tests);
