/* The ways to fork that run no pthread_atfork() handlers, and the waits that see every child. */
#include "preload/process.h"
#include "runtime/next.h"
#include "runtime/schedule.h"
#include "scan/threads/sharers.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

EXPORT pid_t _Fork(void)
{
    bool prepared = runtime_before_bare_fork();
    pid_t child = NEXT(_Fork)();
    runtime_after_bare_fork(prepared, child == 0);
    return child;
}

/* With thread-local storage of its own choosing, the child cannot call libc or us anyway. */
bool process_clone_forks(uint64_t flags)
{
    return !(flags & (CLONE_VM | CLONE_SETTLS));
}

bool process_clone_shares(uint64_t flags)
{
    return (flags & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM;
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
    if (flags & CLONE_THREAD)
        process_before_unshare(~(unsigned)flags & CLONE_FILES);
    if (process_clone_shares((unsigned)flags))
        return WITHOUT_CYCLES(
            note_sharer(NEXT(clone)(body, stack, flags, argument, parent_tid, tls, child_tid)));
    if (!body || !process_clone_forks((unsigned)flags))
        return NEXT(clone)(body, stack, flags, argument, parent_tid, tls, child_tid);

    struct clone_start start = {body, argument, runtime_before_bare_fork()};
    int child = NEXT(clone)(start_clone, stack, flags, &start, parent_tid, tls, child_tid);
    runtime_after_bare_fork(start.prepared, false);
    return child;
}

/* Such a wait may last for ever, so cycles cannot be kept out of it. They do without the clone. */
void process_before_wait(int options)
{
    if ((unsigned)options & (__WALL | __WCLONE))
        schedule_forbid_clones();
}

#define WAIT_WRAPPER(name, parameters, arguments) \
    EXPORT int name parameters; \
    int name parameters \
    { \
        process_before_wait(options); \
        return NEXT(name) arguments; \
    }
WAIT_WRAPPER(waitpid, (pid_t child, int *status, int options), (child, status, options))
WAIT_WRAPPER(__waitpid, (pid_t child, int *status, int options), (child, status, options))
WAIT_WRAPPER(wait3, (int *status, int options, struct rusage *usage), (status, options, usage))
WAIT_WRAPPER(wait4, (pid_t child, int *status, int options, struct rusage *usage),
             (child, status, options, usage))
WAIT_WRAPPER(waitid, (idtype_t type, id_t id, siginfo_t *info, int options),
             (type, id, info, options))
