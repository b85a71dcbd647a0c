/* The functions that change what the process may do or see. */
#include "preload/wrap.h"

#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

WRAP(int, setuid, (uid_t), SYS_setuid)
WRAP(int, setgid, (gid_t), SYS_setgid)
WRAP(int, seteuid, (uid_t), SYS_setuid)
WRAP(int, setegid, (gid_t), SYS_setgid)
WRAP(int, setfsuid, (uid_t), SYS_setfsuid)
WRAP(int, setfsgid, (gid_t), SYS_setfsgid)
WRAP(int, setreuid, (uid_t, uid_t), SYS_setreuid)
WRAP(int, setregid, (gid_t, gid_t), SYS_setregid)
WRAP(int, setresuid, (uid_t, uid_t, uid_t), SYS_setresuid)
WRAP(int, setresgid, (gid_t, gid_t, gid_t), SYS_setresgid)
WRAP(int, setgroups, (size_t, const gid_t *), SYS_setgroups)
WRAP(int, capset, (void *, const void *), SYS_capset)
WRAP(int, chroot, (const char *), SYS_chroot)
WRAP(int, pivot_root, (const char *, const char *), SYS_pivot_root)
WRAP(int, setns, (int, int), SYS_setns)
WRAP(int, unshare, (int), SYS_unshare)
WRAP_RECENT(int, close_range, (unsigned, unsigned, int))

static long attempt_prctl(const struct system_call *call)
{
    const long *a = call->arguments;
    return NEXT(prctl)((int)a[0], a[1], a[2], a[3], a[4]);
}

EXPORT int prctl(int option, ...)
{
    struct system_call call = {SYS_prctl, {option}};
    va_list list;
    va_start(list, option);
    for (int i = 1; i < 5; i++)
        call.arguments[i] = va_arg(list, long);
    va_end(list);
    return (int)effects_make(&call, attempt_prctl, true);
}

/* In two steps, since the look-up may wait for a thread that in turn waits for a cycle. As in
 * libc, the groups that the kernel has no room for are dropped. */
EXPORT int initgroups(const char *user, gid_t group)
{
    int count = NGROUPS_MAX;
    gid_t *groups = malloc(NGROUPS_MAX * sizeof *groups);
    if (!groups)
        return -1;
    if (getgrouplist(user, group, groups, &count) < 0 && count <= NGROUPS_MAX) {
        free(groups);
        errno = ENOMEM;
        return -1;
    }
    int result = setgroups(min_size((size_t)count, NGROUPS_MAX), groups);
    free(groups);
    return result;
}
