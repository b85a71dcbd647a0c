/* The C library that we run on, which may be any glibc from 2.28 on, whichever we were built with.
 *
 * The library refers to no symbol version that 2.28's libc.so lacks; `make lint-glibc` sees to
 * that. What came later is used through here, and what was in libpthread through NEXT().
 * docs/platforms.md lists what we take from glibc's insides. */
#pragma once

#include "base/world.h"

/* Declares `alias` as a name for a symbol that may be missing, and then has the address NULL. */
#define GLIBC_OPTIONAL(declaration, alias, name) \
    __asm__(".symver " #alias ", " #name "@"); \
    extern __attribute__((weak, visibility("default"))) declaration

/* The signal that glibc keeps for setuid() and its like. */
enum { GLIBC_SETXID_SIGNAL = 33 };

/* On a thread of the program, before each cycle: whether what no cycle can do without is as we
 * expect it. Where it gives a reason, the cycle must not begin. Safe in a signal handler. */
reason glibc_check(void);

/* Whether the process has never had a second thread of glibc's. */
bool glibc_is_single_threaded(void);
/* Before pthread_create(), since a glibc before 2.32 does not say. */
void glibc_note_thread(void);

/* What strerror() would say. It allocates nothing, at least until the program sets a locale. */
const char *glibc_describe_error(int error);
