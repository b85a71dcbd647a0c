/* Every NAME_test.c defines this, and main.c runs it. Each test has a process of its own. */
#pragma once

#include <check.h>

Suite *test_suite(void);
