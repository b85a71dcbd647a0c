#include "scan/memory/copy.h"

#include "base/emulator.h"
#include "base/os.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>

static long copy_by_kernel(void *to, uintptr_t from, size_t bytes)
{
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    /* By thread, since a main thread that has exited has no memory. */
    return os_call(SYS_process_vm_readv, os_tid(), &local, 1, &remote, 1, 0);
}

size_t copy_from(void *to, uintptr_t from, size_t bytes)
{
    long result = copy_by_kernel(to, from, bytes);
    if (result >= 0)
        return (size_t)result;
    /* A refusal can look like anything, even like a bad address. */
    if (result == -EFAULT && copy_is_atomic())
        return 0;
    size_t done = 0, page = os_page_bytes();
    while (done < bytes && os_is_readable(from + done)) {
        size_t step = min_size(bytes - done, page - (from + done) % page);
        memcpy((char *)to + done, (const void *)(from + done), step);
        done += step;
    }
    return done;
}

/* Negative if /proc/self/mem cannot serve, as in a process that is not dumpable. */
static long copy_through_proc(void *to, uintptr_t from, size_t bytes)
{
    long fd = os_open("/proc/thread-self/mem");
    if (fd < 0)
        return fd;
    long result = os_call(SYS_pread64, fd, to, bytes, from);
    char source = 1, target = 0;
    if (result == -EIO && os_call(SYS_pread64, fd, &target, 1, &source) == 1)
        result = 0;
    os_close((int)fd);
    return result;
}

/* Negative if there is no pipe to be had. A write drops all of a page's worth of bytes if it faults
 * on any, so the first one ends at a boundary. */
static long copy_through_pipe(void *to, uintptr_t from, size_t bytes)
{
    int ends[2] = {-1, -1};
    long count = os_call(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK);
    if (count < 0)
        return count;
    size_t done = 0, page = os_page_bytes();
    for (; done < bytes; done += (size_t)count) {
        size_t into_page = (from + done) % page;
        count = os_call(SYS_write, ends[1], from + done,
                        min_size(bytes - done, into_page ? page - into_page : bytes));
        if (count <= 0 || (count = os_call(SYS_read, ends[0], (char *)to + done, count)) <= 0)
            break;
    }
    os_close(ends[0]);
    os_close(ends[1]);
    return done || count == -EFAULT ? (long)done : -EIO;
}

long copy_from_file(void *to, uintptr_t from, size_t bytes)
{
    long result = copy_by_kernel(to, from, bytes);
    if (result == -EFAULT && copy_is_atomic())
        return 0;
    if (result < 0)
        result = copy_through_pipe(to, from, bytes);
    /* An emulator's addresses need not be the kernel's. */
    return result >= 0 || emulator_is_present() ? result : copy_through_proc(to, from, bytes);
}

long copy_from_device(void *to, uintptr_t from, size_t bytes)
{
    return copy_through_pipe(to, from, bytes);
}

bool copy_is_atomic(void)
{
    char source = 1, target = 0;
    return copy_by_kernel(&target, (uintptr_t)&source, 1) == 1;
}
