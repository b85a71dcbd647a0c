/* The way from a wrapper to the function that it hides: NEXT(close)(fd).
 *
 * It finds what dlsym(RTLD_NEXT) would, on first use, but takes no lock, allocates nothing and
 * keeps errno. So it works before constructors, in signal handlers, in a vfork child and in a
 * forked child that inherited the loader's lock. */
#pragma once

#include "base/bits.h"

#include <elf.h>
#include <stdatomic.h>

/* The code of the next definition's default version. Empty if there is none. */
struct range next_find(const char *name);

/* The definition that the program uses, of a function that we define too. */
uintptr_t next_find_first(const char *name);

/* libc's own, which it calls itself. */
struct range next_find_in_libc(const char *name);

/* Before a symbol's value is changed, by one thread at a time: NEXT() will still find the original.
 * False if there is no room. */
bool next_remember(const Elf64_Sym *symbol);

/* Stores the function in *cache, or else the stand-in. Aborts if there is neither. */
__attribute__((cold, returns_nonnull)) void *next_resolve(void *_Atomic *cache, const char *name,
                                                          void *stand_in);

/* Before a return whose call must leave no frame. GCC sees to that by itself when it optimises. */
#if __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL
#endif

#define NEXT(name) NEXT_OR(name, NULL)

/* For a function that an older glibc lacks. A program that looks for it finds ours all the same. */
#define NEXT_OR(name, stand_in) \
    ({ \
        static void *_Atomic next_cache; \
        void *next_known = atomic_load_explicit(&next_cache, memory_order_relaxed); \
        (__typeof__(&(name)))(LIKELY(next_known) \
                                  ? next_known \
                                  : next_resolve(&next_cache, #name, (void *)(stand_in))); \
    })
