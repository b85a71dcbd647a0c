/* A library that gives a server a leak: it loses a written block each time that the server sends,
 * or waits for a request. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { LOST_BYTES = 100000 };

static void lose_block(void)
{
    static void *volatile last;
    void *block = malloc(LOST_BYTES);
    last = block ? memset(block, 0x99, LOST_BYTES) : last;
}

#define LEAKY(type, name, parameters, ...) \
    type name parameters \
    { \
        static __typeof__(&(name)) _Atomic next; \
        if (!next) \
            next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name); \
        lose_block(); \
        return next(__VA_ARGS__); \
    }

/* clang-format off */
LEAKY(ssize_t, send, (int fd, const void *data, size_t bytes, int flags), fd, data, bytes, flags)
LEAKY(int, epoll_wait, (int fd, struct epoll_event *ready, int most, int ms), fd, ready, most, ms)
/* clang-format on */
