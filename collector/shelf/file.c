#include "collector/shelf/file.h"

#include "base/check.h"
#include "base/glibc.h"
#include "base/os.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>

static const char disk_is_full[] = "the disk is full";

static reason reason_for(long error)
{
    switch (-error) {
    case ENOSPC:
    case EDQUOT:
        return disk_is_full;
    case EIO:
        return "the disk reported an I/O error";
    case ENOENT:
    case ENOTDIR:
        return "there is no such directory";
    case EACCES:
    case EROFS:
        return "the process may not write there";
    case EPERM:
    case ENOSYS:
        return "a sandbox forbids a system call that shelving needs";
    case EOPNOTSUPP:
    case EISDIR:
        return "the filesystem has no unnamed files";
    default:
        return glibc_describe_error((int)-error);
    }
}

static reason examine(struct file *file)
{
    struct statfs system;
    struct stat status;
    long result = os_call(SYS_fstatfs, file->fd, &system);
    if (result < 0 || (result = os_call(SYS_newfstatat, file->fd, "", &status, AT_EMPTY_PATH)) < 0)
        return reason_for(result);
    file->inode = status.st_ino;
    if (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC ||
        system.f_type == HUGETLBFS_MAGIC)
        return "it is a tmpfs or the like, which is RAM too";
    if (system.f_type == FUSE_SUPER_MAGIC)
        return "it is a FUSE filesystem, whose server could die with the only copy";
    return NULL;
}

reason file_create(struct file *file, const char *directory)
{
    long fd = os_call(SYS_openat, AT_FDCWD, directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (fd < 0)
        return reason_for(fd);
    *file = (struct file){.fd = (int)fd};
    reason why = examine(file);
    if (why)
        file_close(file);
    return why;
}

void file_close(struct file *file)
{
    os_close(file->fd);
    file->fd = -1;
}

reason file_room(const struct file *file, size_t limit_bytes, size_t taken_bytes,
                 size_t least_bytes, size_t *room_bytes)
{
    struct statfs system;
    struct rlimit size = {.rlim_cur = RLIM_INFINITY};
    long result = os_call(SYS_fstatfs, file->fd, &system);
    if (result < 0)
        return reason_for(result);
    os_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &size);
    struct disk_figures figures = {limit_bytes, taken_bytes + file->bytes,
                                   system.f_blocks * (size_t)system.f_frsize,
                                   system.f_bavail * (size_t)system.f_frsize};
    size_t on_disk = shelving_disk_room(figures);
    *room_bytes = min_size(on_disk, size_beyond(size.rlim_cur, file->bytes));
    if (*room_bytes >= least_bytes)
        return NULL;
    return on_disk >= least_bytes                  ? "the limit on the size of files is reached"
           : figures.available_bytes < least_bytes ? disk_is_full
           : limit_bytes == SIZE_MAX ? "the disk is full, but for the tenth that is to stay free"
                                     : "shelf_limit is reached";
}

reason file_append(struct file *file, struct range memory)
{
    while (memory.start < memory.end) {
        long result = os_call(SYS_write, file->fd, memory.start, range_bytes(memory));
        if (result <= 0)
            return reason_for(result ? result : -EIO);
        memory.start += (size_t)result;
        file->bytes += (size_t)result;
    }
    return NULL;
}

reason file_sync(const struct file *file)
{
    long result = os_call(SYS_fdatasync, file->fd);
    return result < 0 ? reason_for(result) : NULL;
}

void file_cut(struct file *file, size_t synced_bytes)
{
    if (os_call(SYS_ftruncate, file->fd, synced_bytes) == 0)
        file->bytes = synced_bytes;
}

static bool read_at(const struct file *file, size_t offset, void *to, size_t bytes)
{
    return os_call(SYS_pread64, file->fd, to, bytes, offset) == (long)bytes;
}

bool file_equals(const struct file *file, size_t offset, struct range memory, void *buffer)
{
    return read_at(file, offset, buffer, range_bytes(memory)) &&
           memcmp(buffer, (const void *)memory.start, range_bytes(memory)) == 0;
}

/* mmap(MAP_FIXED) may unmap its target and then fail. So the mapping is made elsewhere, with all
 * the accounting that could refuse it, and is then moved. */
bool file_map_over(const struct file *file, size_t offset, struct range memory)
{
    size_t bytes = range_bytes(memory);
    long start = os_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->fd, offset);
    if (start < 0)
        return false;
    struct range staged = {(uintptr_t)start, (uintptr_t)start + bytes};
    /* Without the advice a touch would bring back its neighbours too. The second fails under
     * mlockall(MCL_FUTURE), where the new mapping is locked. */
    if (os_advise(staged, MADV_RANDOM) == 0 && os_advise(staged, MADV_DONTNEED) == 0 &&
        os_call(SYS_mremap, start, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, memory.start) >= 0)
        return true;
    os_unmap(staged);
    /* Only a kernel that is itself out of memory leaves a hole, and that passes. */
    if (!os_is_readable(memory.start)) {
        while (!os_map_over(memory))
            os_sleep(MS_NS);
        TG_CHECK(read_at(file, offset, (void *)memory.start, bytes));
    }
    return false;
}

void file_evict(const struct file *file)
{
    os_call(SYS_fadvise64, file->fd, 0, 0, POSIX_FADV_DONTNEED);
}
