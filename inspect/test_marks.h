/* Which test is running, under the check. It is the whole process's, since tests start threads. */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>

/* 0 stands for no test. */
typedef uint32_t test_id;

extern __attribute__((visibility("hidden"))) _Atomic test_id test_marks_current;

/* NULL or an empty name ends the test. */
void test_marks_set(const char *name);

const char *test_marks_name(test_id test);
