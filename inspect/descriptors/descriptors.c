/* A library of its own, which `tracegc check --descriptors` preloads before the main one, so that
 * no other program pays for these wrappers. Each tells that library of the descriptors that it
 * returns. On 64-bit Linux any of these functions can be called with six words. */
#include "inspect/descriptors/descriptors.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#pragma weak __tracegc_note_descriptor

typedef long any_fn(long, long, long, long, long, long);

/* The descriptors that a call has made, or -1. */
struct made {
    int first, second;
};

static struct made number(long result, const long *arguments)
{
    (void)arguments;
    return (struct made){(int)result, -1};
}

static struct made stream(long result, const long *arguments)
{
    return number(result ? fileno((FILE *)result) : -1, arguments);
}

static struct made directory(long result, const long *arguments)
{
    return number(result ? dirfd((DIR *)result) : -1, arguments);
}

static struct made duplicate(long result, const long *arguments)
{
    int command = (int)arguments[1];
    return number(command == F_DUPFD || command == F_DUPFD_CLOEXEC ? result : -1, arguments);
}

static struct made pair(long result, const long *arguments)
{
    const int *ends = (const int *)arguments[0];
    return (int)result == 0 ? (struct made){ends[0], ends[1]} : (struct made){-1, -1};
}

static struct made socket_pair(long result, const long *arguments)
{
    return pair(result, arguments + 3);
}

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(open, number) X(open64, number) X(__open_2, number) X(__open64_2, number) \
    X(openat, number) X(openat64, number) X(__openat_2, number) X(__openat64_2, number) \
    X(creat, number) X(creat64, number) X(shm_open, number) X(memfd_create, number) \
    X(mkstemp, number) X(mkstemp64, number) X(mkostemp, number) X(mkostemp64, number) \
    X(mkstemps, number) X(mkstemps64, number) X(posix_openpt, number) \
    X(dup, number) X(dup2, number) X(dup3, number) X(fcntl, duplicate) X(fcntl64, duplicate) \
    X(socket, number) X(accept, number) X(accept4, number) X(socketpair, socket_pair) \
    X(pipe, pair) X(pipe2, pair) X(eventfd, number) X(signalfd, number) X(timerfd_create, number) \
    X(epoll_create, number) X(epoll_create1, number) X(inotify_init, number) \
    X(inotify_init1, number) X(fopen, stream) X(fopen64, stream) X(freopen, stream) \
    X(freopen64, stream) X(tmpfile, stream) X(tmpfile64, stream) X(popen, stream) \
    X(opendir, directory)
/* clang-format on */

#define WRAP(name, made_by) \
    static any_fn *next_##name; \
    __attribute__((visibility("default"))) any_fn wrap_##name __asm__(#name); \
    long wrap_##name(long a, long b, long c, long d, long e, long f) \
    { \
        any_fn *next = next_##name ? next_##name : (any_fn *)dlsym(RTLD_NEXT, #name); \
        long result = next(a, b, c, d, e, f); \
        int error = errno; \
        struct made made = made_by(result, (const long[]){a, b, c, d}); \
        if (__tracegc_note_descriptor) { \
            __tracegc_note_descriptor(made.first); \
            __tracegc_note_descriptor(made.second); \
        } \
        errno = error; \
        return result; \
    }

EACH_FUNCTION(WRAP)

/* dlsym() is not safe in a signal handler or the child of a fork, so it is called early. */
__attribute__((constructor)) static void find_functions(void)
{
#define FIND(name, made_by) next_##name = (any_fn *)dlsym(RTLD_NEXT, #name);
    EACH_FUNCTION(FIND)
}
