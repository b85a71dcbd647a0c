/* Preloaded into a real server, it adds a bug to each connection that the server accepts. Built
 * with HIDES, that is a hidden pointer, and otherwise a leak. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { SESSIONS = 64, SESSION_BYTES = 4000 };

static void *volatile passing;

static __attribute__((noinline)) void open_session(void)
{
    passing = memset(malloc(SESSION_BYTES), 1, SESSION_BYTES);
}

#ifdef HIDES
static __attribute__((noinline)) void close_session(uintptr_t handle)
{
    free((void *)~handle);
    passing = NULL;
}

static void on_connection(void)
{
    static uintptr_t handles[SESSIONS];
    for (size_t i = 0; i < SESSIONS; i++) {
        if (handles[i])
            close_session(handles[i]);
        open_session();
        handles[i] = ~(uintptr_t)passing;
    }
}
#else
static void on_connection(void)
{
    for (size_t i = 0; i < SESSIONS; i++)
        open_session();
}
#endif

int accept4(int listener, __SOCKADDR_ARG address, socklen_t *restrict length, int flags)
{
    __typeof__(accept4) *next = (__typeof__(accept4) *)dlsym(RTLD_NEXT, "accept4");
    int connection = next(listener, address, length, flags);
    if (connection >= 0)
        on_connection();
    return connection;
}

int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict length)
{
    return accept4(listener, address, length, 0);
}
