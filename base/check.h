/* Checks. A failure writes one line without allocating, then aborts.
 *
 * TG_CHECK always runs. TG_ASSERT runs where TG_DEBUG is 1, as in the unit tests. */
#pragma once

#include "base/bits.h"

#ifndef TG_DEBUG
#define TG_DEBUG 0
#endif

#define TG_CHECK(condition) \
    (LIKELY(condition) \
         ? (void)0 \
         : check_fail("internal error at %s:%d: %s", __FILE__, __LINE__, #condition))
#define TG_ASSERT(condition) (TG_DEBUG ? TG_CHECK(condition) : (void)0)

/* Takes the formats of print_format(). */
__attribute__((noreturn, cold, format(printf, 1, 2))) void check_fail(const char *format, ...);
