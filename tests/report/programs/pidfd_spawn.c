/* Stands in for glibc 2.39's functions, on any glibc. Like those, it starts the child past every
 * wrapper. With OVER_POSIX_SPAWN it is a shim instead, which returns as late as it can. */
#include "tests/cases/filter.h"

#include <spawn.h>
#include <sys/wait.h>

int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[]);
pid_t pidfd_getpid(int pidfd);

static pid_t child;

int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    *pidfd = 100;
    if (getenv("OVER_POSIX_SPAWN"))
        return posix_spawn(&child, path, actions, attributes, arguments, environment) ||
               waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    child = (pid_t)bare_call(SYS_clone, SIGCHLD, 0, 0, 0);
    if (!child) {
        bare_call(SYS_execve, (long)path, (long)arguments, (long)environment, 0);
        bare_call(SYS_exit, 127, 0, 0, 0);
    }
    return child < 0 ? -child : 0;
}

pid_t pidfd_getpid(int pidfd)
{
    return pidfd == 100 ? child : -1;
}
