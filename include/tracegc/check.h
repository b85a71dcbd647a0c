/* Makes `tracegc check` name the test that leaked, in a suite written with Check 0.13 or later.
 * Include it in place of <check.h>, or after it. */
#ifndef TRACEGC_CHECK_H
#define TRACEGC_CHECK_H

#include <check.h>

#include "listener.h"

/* Check has no listeners, and its fixtures run before it knows the test's name. */
#undef START_TEST
#define START_TEST(name) \
    static void name##_body(int); \
    static void name##_marked(int round) \
    { \
        tracegc_listener_mark(#name); \
        name##_body(round); \
        tracegc_listener_mark(NULL); \
    } \
    static const TTest name##_description = {#name, name##_marked, __FILE__, __LINE__}; \
    static const TTest *name = &name##_description; /* NOLINT(bugprone-macro-parentheses) */ \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)

#endif
