/* LeakSanitizer's interface: the calls that a program makes, and the hooks that it may define. */
#pragma once

#include "base/bits.h"

extern THREAD_LOCAL __attribute__((visibility("hidden"))) unsigned lsan_disables;

/* Whether the blocks that this thread allocates now are to be kept. */
static inline bool lsan_is_disabled(void)
{
    return lsan_disables;
}

struct lsan_wishes {
    bool turned_off;
    const char *suppressions; /* or NULL */
};

/* Calls the program's hooks. */
struct lsan_wishes lsan_ask_program(void);
