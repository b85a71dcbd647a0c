/* The calls that change what the process may do or see. A task of ours would keep the old rights,
 * since glibc does not know of it, and its being there makes unshare and setns fail. */
#include "preload/process.h"
#include "runtime/next.h"
#include "scan/kernel/handed.h"
#include "scan/sandbox/sandbox.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <unistd.h>

#define EXCLUSIVE_WRAPPER(name, parameters, arguments) \
    EXPORT int name parameters; \
    int name parameters \
    { \
        return WITHOUT_CYCLES(NEXT(name) arguments); \
    }

EXCLUSIVE_WRAPPER(setuid, (uid_t id), (id))
EXCLUSIVE_WRAPPER(setgid, (gid_t id), (id))
EXCLUSIVE_WRAPPER(seteuid, (uid_t id), (id))
EXCLUSIVE_WRAPPER(setegid, (gid_t id), (id))
EXCLUSIVE_WRAPPER(setfsuid, (uid_t id), (id))
EXCLUSIVE_WRAPPER(setfsgid, (gid_t id), (id))
EXCLUSIVE_WRAPPER(setreuid, (uid_t real, uid_t effective), (real, effective))
EXCLUSIVE_WRAPPER(setregid, (gid_t real, gid_t effective), (real, effective))
EXCLUSIVE_WRAPPER(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
EXCLUSIVE_WRAPPER(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
EXCLUSIVE_WRAPPER(setgroups, (size_t count, const gid_t *groups), (count, groups))
EXCLUSIVE_WRAPPER(capset, (void *header, const void *data), (header, data))
EXCLUSIVE_WRAPPER(chroot, (const char *path), (path))
EXCLUSIVE_WRAPPER(pivot_root, (const char *path, const char *old), (path, old))
EXCLUSIVE_WRAPPER(setns, (int fd, int type), (fd, type))

void process_before_unshare(uint64_t flags)
{
    if (!(flags & (CLONE_FILES | CLONE_NEWPID)) || !runtime_is_own_process())
        return;
    if (flags & CLONE_FILES)
        handed_add_split_descriptors();
    /* Later, the child that probes a filter would be the namespace's first process, and end it. */
    if (flags & CLONE_NEWPID)
        WITHOUT_CYCLES(sandbox_prepare_for_filter());
}

EXPORT int unshare(int flags)
{
    process_before_unshare((unsigned)flags);
    return WITHOUT_CYCLES(NEXT(unshare)(flags));
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    process_before_unshare(flags & CLOSE_RANGE_UNSHARE ? CLONE_FILES : 0);
    return NEXT(close_range)(first, last, flags);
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
