#include "scan/memory/shared_file.h"

#include "base/print.h"
#include "base/proc_text.h"
#include "base/task.h"
#include "scan/memory/pages.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool shared_file_was_writable(const struct mapping *mapping)
{
    if (mapping->protection & PROT_WRITE)
        return true;
    /* It is refused where the file was opened for reading only. */
    uintptr_t start = mapping->range.start;
    long result = os_call(SYS_mprotect, start, os_page_bytes(), PROT_READ | PROT_WRITE);
    if (result == 0)
        os_call(SYS_mprotect, start, os_page_bytes(), mapping->protection);
    return result != -EACCES;
}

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

static long open_file(int stopped_tid, const struct mapping *mapping)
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

/* The kernel neither reads nor copies memory from memfd_secret(), but it never swaps it either. */
static void load_secrets(struct memory *memory, struct range part, bytes_fn *visit, void *argument)
{
    size_t page = os_page_bytes();
    for (uintptr_t at = align_down(part.start, page); at < part.end; at += page) {
        uint8_t resident = 1;
        os_call(SYS_mincore, at, page, &resident);
        struct range piece = range_overlap(part, (struct range){at, at + page});
        if ((resident & 1) && os_is_readable(at))
            visit(argument, piece.start, (const void *)piece.start, range_bytes(piece));
        else if (resident & 1)
            world_fail(memory->world, "protected memory cannot be read");
    }
}

bool shared_file_read(struct memory *memory, const struct mapping *mapping, struct range part,
                      void *buffer, bytes_fn *visit, void *argument)
{
    if (strcmp(mapping->name, "/secretmem (deleted)") == 0) {
        load_secrets(memory, part, visit, argument);
        return true;
    }
    long fd = open_file(memory->stopped_tid, mapping), count = 1;
    if (fd < 0)
        return false;
    uintptr_t origin = mapping->range.start - mapping->offset;
    for (uintptr_t at = part.start; at < part.end && count > 0; at += (size_t)count) {
        long data = os_call(SYS_lseek, fd, at - origin, SEEK_DATA);
        if (data == -ENXIO || (data >= 0 && (at = origin + (uintptr_t)data) >= part.end))
            break;
        size_t wanted = min_size(part.end - at, WORLD_READ_BUFFER_BYTES);
        if (!pages_may_read_blind(memory, wanted))
            break;
        if ((count = os_call(SYS_pread64, fd, buffer, wanted, at - origin)) > 0)
            visit(argument, at, buffer, (size_t)count);
    }
    if (count < 0)
        world_fail(memory->world, "a mapped file cannot be read");
    os_close((int)fd);
    return true;
}
