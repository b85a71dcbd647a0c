#include "scan/memory/reopen.h"

#include "base/os.h"
#include "base/print.h"
#include "base/proc_text.h"
#include "base/task.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

static long open_if_same(const char *path, const struct mapping *mapping)
{
    struct stat status;
    if (os_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode) ||
        status.st_ino != mapping->inode)
        return -ENOENT;
    return os_open(path);
}

struct search {
    int tid;
    const struct mapping *mapping;
    long opened;
};

static _Atomic int last_found;

/* False once it has opened the file. */
static bool try_descriptor(void *argument, int fd)
{
    struct search *search = argument;
    char path[64], target[PATH_MAX];
    size_t length = strlen(search->mapping->name);
    print_format(path, sizeof path, "/proc/self/task/%d/fd/%d", search->tid, fd);
    if (os_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target) != (long)length ||
        memcmp(target, search->mapping->name, length) != 0 ||
        (search->opened = open_if_same(path, search->mapping)) < 0)
        return true;
    atomic_store(&last_found, fd);
    return false;
}

/* The way to a deleted file that needs no privilege, for as long as the program has it open. A
 * large mapping is read in many parts, so the last answer is tried first. */
static long open_like_program(int tid, const struct mapping *mapping)
{
    struct search search = {tid, mapping, -ENOENT};
    char path[48];
    print_format(path, sizeof path, "/proc/self/task/%d/fd", tid);
    long directory = try_descriptor(&search, atomic_load(&last_found)) ? os_open(path) : -1;
    if (directory >= 0) {
        proc_text_each_entry(directory, try_descriptor, &search);
        os_close((int)directory);
    }
    return search.opened;
}

long reopen_file(int stopped_tid, const struct mapping *mapping)
{
    /* In the program's own table, closing the file would release its record locks. */
    if (!task_has_own_descriptors())
        return -EPERM;
    char path[80];
    print_format(path, sizeof path, "/proc/%d/map_files/%lx-%lx", os_tid(), mapping->range.start,
                 mapping->range.end);
    long fd = open_if_same(path, mapping);
    if (fd < 0)
        fd = open_if_same(mapping->name, mapping);
    if (fd < 0 && stopped_tid)
        fd = open_like_program(stopped_tid, mapping);
    return fd;
}
