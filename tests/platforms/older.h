/* Included before each case, so that it builds with an older glibc too. */
#pragma once

#include "base/newer.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

/* The library defines these wherever it runs. Without it, the case is skipped. */
#define IF_DEFINED(name, ...) ((name) ? (name)(__VA_ARGS__) : (_exit(77), 0))

#ifdef __cplusplus
extern "C" {
#endif

#if !__GLIBC_PREREQ(2, 30)
__attribute__((weak)) int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#define sem_clockwait(...) IF_DEFINED(sem_clockwait, __VA_ARGS__)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define tgkill(...) ((int)syscall(SYS_tgkill, __VA_ARGS__))
#endif

#if !__GLIBC_PREREQ(2, 34)
__attribute__((weak)) pid_t _Fork(void);
__attribute__((weak)) int close_range(unsigned, unsigned, int);
__attribute__((weak)) int execveat(int, const char *, char *const[], char *const[], int);
#define _Fork() IF_DEFINED(_Fork, )
#define close_range(...) IF_DEFINED(close_range, __VA_ARGS__)
#define closefrom(first) close_range(first, ~0U, 0)
#define execveat(...) IF_DEFINED(execveat, __VA_ARGS__)
#endif

#if !__GLIBC_PREREQ(2, 35)
__attribute__((weak)) int epoll_pwait2(int, struct epoll_event *, int, const struct timespec *,
                                       const sigset_t *);
#define epoll_pwait2(...) IF_DEFINED(epoll_pwait2, __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
