/* The ways to fork that run no pthread_atfork() handlers, and the waits for children. */
#include "preload/wrap.h"
#include "scan/threads/sharers.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

EXPORT pid_t _Fork(void);
pid_t _Fork(void)
{
    /* That is what a program would use before glibc 2.34, if it did not find ours. */
    __typeof__(&_Fork) next = NEXT_OR(_Fork, fork);
    if (next == fork)
        return fork();
    bool prepared = runtime_before_bare_fork();
    pid_t child = next();
    runtime_after_bare_fork(prepared, child == 0);
    return child;
}

static int note_sharer(int child)
{
    if (child > 0)
        sharers_add(child);
    return child;
}

struct clone_start {
    int (*body)(void *);
    void *argument;
    bool prepared;
};

static int start_clone(void *argument)
{
    const struct clone_start *start = argument;
    runtime_after_bare_fork(start->prepared, true);
    return start->body(start->argument);
}

EXPORT int clone(int (*body)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    enum clone_kind kind = effects_before_clone((unsigned)flags);
    if (kind == CLONE_IS_SHARER)
        return WITHOUT_CYCLES(
            note_sharer(NEXT(clone)(body, stack, flags, argument, parent_tid, tls, child_tid)));
    if (!body || kind != CLONE_IS_FORK)
        return NEXT(clone)(body, stack, flags, argument, parent_tid, tls, child_tid);

    struct clone_start start = {body, argument, runtime_before_bare_fork()};
    int child = NEXT(clone)(start_clone, stack, flags, &start, parent_tid, tls, child_tid);
    runtime_after_bare_fork(start.prepared, false);
    return child;
}

WRAP(pid_t, waitpid, (pid_t, int *, int), SYS_wait4)
WRAP(pid_t, __waitpid, (pid_t, int *, int), SYS_wait4)
WRAP(pid_t, wait4, (pid_t, int *, int, struct rusage *), SYS_wait4)
WRAP_WITH(pid_t, wait3, (int *, int, struct rusage *),
          WRAP_MAKE(attempt_wait4, SYS_wait4, -1, a, b, c))
WRAP_WITH(pid_t, wait, (int *), WRAP_MAKE(attempt_wait4, SYS_wait4, -1, a, 0, NULL))
WRAP(int, waitid, (idtype_t, id_t, siginfo_t *, int), SYS_waitid)
