/* The ways to start a program that reach exec inside libc, past our wrappers. A check must hear of
 * each child, and follow one whose environment was cleared. */
#include "inspect/check_children.h"
#include "inspect/check_events.h"
#include "runtime/fork.h"
#include "runtime/next.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPAWN_PARAMETERS \
    const char *path, const posix_spawn_file_actions_t *actions, \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]

/* A library below us may make one of these calls from another, and only the inner one tells. */
static THREAD_LOCAL unsigned spawns_told;

static void tell_spawn(unsigned told_before, pid_t child, const char *path)
{
    if (spawns_told++ == told_before)
        check_children_note_spawn(child, path);
}

#define WRAP_SPAWN(name) \
    EXPORT int name(pid_t *pid, SPAWN_PARAMETERS) \
    { \
        pid_t own, *child = pid ? pid : &own; \
        string_list variables = CHECK_CHILDREN_ENVIRONMENT(environment); \
        unsigned told_before = spawns_told; \
        int error = NEXT(name)(child, path, actions, attributes, arguments, variables); \
        if (!error) \
            tell_spawn(told_before, *child, path); \
        return error; \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

typedef int pidfd_spawn_fn(int *pidfd, SPAWN_PARAMETERS);

/* A child whose pid cannot be learnt is reported under none, so it counts as unchecked. */
static pid_t child_of_pidfd(const int *pidfd)
{
    int saved_errno = errno;
    pid_t (*pid_of)(int) = (pid_t(*)(int))next_find("pidfd_getpid").start;
    pid_t pid = pid_of && pidfd ? pid_of(*pidfd) : 0;
    errno = saved_errno;
    return pid > 0 ? pid : 0;
}

/* glibc has these from 2.39. Its own answer on a kernel that is too old is ENOSYS. */
#define WRAP_PIDFD_SPAWN(name) \
    EXPORT pidfd_spawn_fn name; \
    int name(int *pidfd, SPAWN_PARAMETERS) \
    { \
        pidfd_spawn_fn *next = (pidfd_spawn_fn *)next_find(#name).start; \
        string_list variables = CHECK_CHILDREN_ENVIRONMENT(environment); \
        unsigned told_before = spawns_told; \
        int error = next ? next(pidfd, path, actions, attributes, arguments, variables) : ENOSYS; \
        if (!error && check_events_are_wanted()) \
            tell_spawn(told_before, child_of_pidfd(pidfd), path); \
        return error; \
    }

WRAP_PIDFD_SPAWN(pidfd_spawn)
WRAP_PIDFD_SPAWN(pidfd_spawnp)

struct loan {
    char **own, **lent;
};

static void end_loan(const struct loan *loan)
{
    if (loan->lent != loan->own && environ == loan->lent)
        environ = loan->own;
}

/* For a call that takes the process's own environment. Cancellation ends the loan too. */
#define LEND_ENVIRONMENT() \
    __attribute__((cleanup(end_loan))) struct loan loan = {.own = environ}; \
    loan.lent = (char **)CHECK_CHILDREN_ENVIRONMENT(loan.own); \
    if (loan.lent != loan.own) \
    environ = loan.lent

EXPORT int system(const char *command)
{
    LEND_ENVIRONMENT();
    return NEXT(system)(command);
}

/* From glibc 2.41 it allocates under a lock that fork() takes after our handler has taken the
 * heap's. That handler first waits for the list of streams, so holding this keeps the two apart. */
EXPORT FILE *popen(const char *command, const char *mode)
{
    LEND_ENVIRONMENT();
    _IO_list_lock();
    FILE *stream = NEXT(popen)(command, mode);
    _IO_list_unlock();
    return stream;
}
