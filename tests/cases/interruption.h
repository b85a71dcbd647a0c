/* For the cases about calls that a stop could interrupt. Each runs its steps side by side, on a
 * thread each, while another thread collects without pause. */
#pragma once

#include "case.h"

#include <sys/socket.h>

typedef void step_fn(void);

static const struct timespec wait_time = {.tv_nsec = WAIT_NS};

static inline void collect_briskly(void)
{
    collect();
    usleep(200);
}

static inline void *run_step(void *step)
{
    for (int round = 0; round < 3; round++)
        ((step_fn *)step)();
    return NULL;
}

/* A timeout that starts afresh after each stop never expires here, so the case runs out of time. */
static inline void run_while_collecting(step_fn *const steps[], int count)
{
    pthread_t threads[64];
    REQUIRE(count <= COUNT(threads));
    repeat(collect_briskly);
    for (int i = 0; i < count; i++)
        threads[i] = spawn(run_step, (void *)steps[i]);
    for (int i = 0; i < count; i++)
        join(threads[i]);
    finish();
}

#define RUN_WHILE_COLLECTING(...) \
    run_while_collecting((step_fn *const[]){__VA_ARGS__}, COUNT(((step_fn *const[]){__VA_ARGS__})))

/* Defines a step that requires a full wait, and that success leaves errno alone. */
#define WAITS(name, succeeded) \
    static void name(void) \
    { \
        errno = EDOM; \
        REQUIRE_FULL_WAIT(succeeded); \
        REQUIRE(errno == EDOM); \
    }

#define TIMES_OUT(name, call, error) \
    static void name(void) \
    { \
        REQUIRE_FULL_WAIT((call) == -1 && errno == (error)); \
    }

static inline struct timespec *deadline_on(clockid_t clock, long ms, struct timespec *deadline)
{
    clock_gettime(clock, deadline);
    long ns = deadline->tv_nsec + ms * 1000000;
    *deadline = (struct timespec){deadline->tv_sec + ns / 1000000000, ns % 1000000000};
    return deadline;
}

static inline void set_timeout(int fd, int option, long ms)
{
    struct timeval timeout = {ms / 1000, ms % 1000 * 1000};
    REQUIRE(setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout) == 0);
}

/* Returns once the thread sleeps. No collection may be running, since a stop looks the same. */
static inline void await_sleep(int tid)
{
    for (char text[256] = ""; !strstr(text, ") S "); usleep(100)) {
        snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
        int fd = open(text, O_RDONLY);
        REQUIRE(read(fd, text, sizeof text - 1) > 0);
        close(fd);
    }
}

static inline void close_both(const int ends[2])
{
    close(ends[0]);
    close(ends[1]);
}
