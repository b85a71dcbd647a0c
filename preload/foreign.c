/* Living beside glibc's own allocator, which a library that is opened with RTLD_DEEPBIND finds
 * before ours. Its blocks reach our free(), and ours would reach its. */

#include "runtime/allocate.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

/* The exported names may lead to the program's own allocator, so these stand in for them. */
static void free_any(void *block)
{
    release(block);
}

static void *realloc_any(void *block, size_t bytes)
{
    return block ? resize_slow(block, bytes, __builtin_return_address(0)) : allocate(bytes);
}

static size_t usable_bytes_of_any(void *block)
{
    return block ? usable_bytes_slow(block) : 0;
}

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

/* Whoever asks libc for its allocator gets that, and C++'s operators follow malloc() and free(). */
static bool wraps_a_call(const char *name)
{
    static const char *const others[] = {
        "mall",          "calloc",  "realloc", "free",     "cfree",
        "valloc",        "pvalloc", "__libc_", "memalign", "posix_memalign",
        "aligned_alloc", "tracegc", "__lsan",  "_Z",       NULL};
    return !starts_with_any(name, others);
}

/* Makes libc's symbol table lead to us, for each function that takes a block or that we wrap. */
static void redirect_libc(void)
{
    next_redirect("free", (void *)free_any);
    next_redirect("realloc", (void *)realloc_any);
    next_redirect("malloc_usable_size", (void *)usable_bytes_of_any);
    next_redirect_exports(wraps_a_call);
}

/* The last two are empty, so dlsym() goes on from them to libc. */
static bool names_libc(const char *path)
{
    static const char *const names[] = {"libc.so", "libpthread.so", "librt.so", NULL};
    const char *slash = path ? strrchr(path, '/') : NULL;
    return path && starts_with_any(slash ? slash + 1 : path, names);
}

/* The loader goes by its caller's address, for $ORIGIN and the search path: hence the tail call. */
EXPORT void *dlopen(const char *path, int flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags & RTLD_DEEPBIND || names_libc(path))
        pthread_once(&once, redirect_libc);
    void *(*next)(const char *, int) = NEXT(dlopen);
    TAIL_CALL return next(path, flags);
}
