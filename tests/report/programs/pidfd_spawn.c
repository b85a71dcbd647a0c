/* Stands in for glibc 2.39's functions, on any glibc. Like those, it starts the child past every
 * wrapper. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/types.h>

int pidfd_spawn(int *pidfd, const char *path, void *actions, void *attributes, char **arguments,
                char **environment);
pid_t pidfd_getpid(int pidfd);

static pid_t child;

int pidfd_spawn(int *pidfd, const char *path, void *actions, void *attributes, char **arguments,
                char **environment)
{
    __typeof__(&pidfd_spawn) spawn =
        (__typeof__(spawn))dlsym(dlopen(LIBC_SO, RTLD_NOW), "posix_spawn");
    *pidfd = 100;
    return spawn(&child, path, actions, attributes, arguments, environment);
}

pid_t pidfd_getpid(int pidfd)
{
    return pidfd == 100 ? child : -1;
}
