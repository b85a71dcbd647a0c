#include "scan/kernel/descriptors.h"

#include "base/os.h"
#include "base/own.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum {
    /* Each descriptor below this is asked about itself. The rest, where a server's thousands of
     * connections lie, are sifted with poll(), which costs less. */
    EXAMINED_SINGLY = 256,
    POLLED_AT_ONCE = 512,
    SMALLEST_TABLE = 64,
    LARGEST_PROBED_TABLE = 1 << 24,
    MESSAGE_QUEUE_FILE_BYTES = 80,
};

static const char no_memory[] = "no memory to list the program's descriptors";
static const char refused[] = "the program's descriptors cannot be examined";

struct identity {
    uint64_t device, inode, bytes;
    unsigned type;
};

/* fstat() may wait for a file server, which may be one of the stopped threads. */
static long identify(int fd, struct identity *identity)
{
    struct statx fast = {0};
    long result = os_call(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                          STATX_TYPE | STATX_INO | STATX_SIZE, &fast);
    *identity = (struct identity){makedev(fast.stx_dev_major, fast.stx_dev_minor), fast.stx_ino,
                                  fast.stx_size, fast.stx_mode & S_IFMT};
    if (result != -EPERM && result != -ENOSYS)
        return result;
    struct stat old = {0};
    result = os_call(SYS_newfstatat, fd, "", &old, AT_EMPTY_PATH);
    if (result == -EPERM || result == -ENOSYS)
        result = os_call(SYS_fstat, fd, &old);
    *identity =
        (struct identity){old.st_dev, old.st_ino, (uint64_t)old.st_size, old.st_mode & S_IFMT};
    return result;
}

long descriptors_socket_option(int fd, int option, int *value)
{
    socklen_t length = sizeof *value;
    return os_call(SYS_getsockopt, fd, SOL_SOCKET, option, value, &length);
}

long descriptors_count(int fd, unsigned long request)
{
    int count = 0;
    long result = os_call(SYS_ioctl, fd, request, &count);
    return result < 0 ? result : count;
}

static long poll_now(struct pollfd *polls, size_t count)
{
    struct timespec no_wait = {0};
    return os_call(SYS_ppoll, polls, count, &no_wait, NULL, sizeof(uint64_t));
}

long descriptors_poll(int fd)
{
    struct pollfd one = {fd, POLLIN | POLLRDHUP, 0};
    long result = poll_now(&one, 1);
    return result < 0 ? result : one.revents;
}

static reason add(descriptor_list *list, int fd)
{
    return array_push(list, fd) ? NULL : no_memory;
}

static reason examine_socket(struct descriptors *descriptors, int fd)
{
    int domain = AF_UNSPEC;
    if (descriptors_socket_option(fd, SO_DOMAIN, &domain) < 0)
        return refused;
    if (domain == AF_INET || domain == AF_INET6)
        return add(&descriptors->inet_sockets, fd);
    return domain == AF_UNIX ? add(&descriptors->unix_sockets, fd) : NULL;
}

static reason examine(struct descriptors *descriptors, int fd)
{
    struct identity identity;
    long result = identify(fd, &identity);
    /* Only a file on a broken file system gives the last three. */
    if (result == -EBADF || result == -ESTALE || result == -ENOTCONN || result == -ENOENT)
        return NULL;
    if (result < 0)
        return refused;
    if (add(&descriptors->open, fd))
        return no_memory;
    /* A socket or a FIFO that was opened with O_PATH is only a name. */
    if (identity.type == S_IFSOCK && descriptors_can_read(fd))
        return examine_socket(descriptors, fd);
    if (identity.type == S_IFIFO && descriptors_can_read(fd))
        return add(&descriptors->pipes, fd);
    if (identity.type == S_IFREG && !major(identity.device) &&
        identity.bytes == MESSAGE_QUEUE_FILE_BYTES)
        return add(&descriptors->message_queues, fd);
    return identity.type == 0 ? add(&descriptors->anonymous, fd) : NULL;
}

/* Only sockets are polled. Polling /proc/mounts, a pressure file or a perf event takes away the
 * news that the program waits for. An idle connection can be written to and has nothing else to
 * say. poll() fails where RLIMIT_NOFILE is below the count. */
static reason sift(struct descriptors *descriptors, int first, int count)
{
    struct pollfd polls[POLLED_AT_ONCE];
    bool is_open[POLLED_AT_ONCE];
    for (int i = 0, type; i < count; i++) {
        long result = descriptors_socket_option(first + i, SO_TYPE, &type);
        polls[i] = (struct pollfd){result == 0 ? first + i : -1, POLLIN | POLLOUT, 0};
        is_open[i] = result != -EBADF;
    }
    bool polled = poll_now(polls, (size_t)count) >= 0;
    reason why = NULL;
    for (int i = 0; i < count && !why; i++) {
        if (polled && polls[i].revents == POLLOUT)
            why = add(&descriptors->open, first + i);
        else if (is_open[i])
            why = examine(descriptors, first + i);
    }
    return why;
}

/* select() refuses a closed descriptor within the table, and ignores one beyond it. */
static long is_within_table(int fd)
{
    struct identity identity;
    if (identify(fd, &identity) != -EBADF)
        return true;
    uint64_t *set = own_map((size_t)fd / 8 + sizeof *set);
    if (!set)
        return -ENOMEM;
    set[fd / 64] = (uint64_t)1 << fd % 64;
    struct timespec no_wait = {0};
    long result = os_call(SYS_pselect6, fd + 1, set, NULL, NULL, &no_wait, NULL);
    own_unmap(set);
    return result == -EBADF ? true : result;
}

static size_t probe_table_size(void)
{
    for (int size = SMALLEST_TABLE; size <= LARGEST_PROBED_TABLE; size *= 2) {
        long within = is_within_table(size);
        if (within <= 0)
            return within == 0 ? (size_t)size : 0;
    }
    return 0;
}

reason descriptors_survey(struct descriptors *descriptors, size_t table_size)
{
    descriptors->open.count = descriptors->anonymous.count = 0;
    descriptors->unix_sockets.count = descriptors->inet_sockets.count = 0;
    descriptors->pipes.count = descriptors->message_queues.count = 0;
    if (!table_size && !(table_size = probe_table_size()))
        return refused;

    reason why = NULL;
    size_t fd = 0;
    for (; !why && fd < min_size(table_size, EXAMINED_SINGLY); fd++)
        why = examine(descriptors, (int)fd);
    for (; !why && fd < table_size; fd += POLLED_AT_ONCE)
        why = sift(descriptors, (int)fd, (int)min_size(table_size - fd, POLLED_AT_ONCE));
    return why;
}

static bool is_open_for(int fd, int mode)
{
    long flags = os_call(SYS_fcntl, fd, F_GETFL);
    return flags < 0 ||
           (!(flags & O_PATH) && ((flags & O_ACCMODE) == mode || (flags & O_ACCMODE) == O_RDWR));
}

bool descriptors_can_read(int fd)
{
    return is_open_for(fd, O_RDONLY);
}

bool descriptors_have_writer(const struct descriptors *descriptors, int fd)
{
    struct identity wanted, other;
    if (identify(fd, &wanted) < 0)
        return true;
    for (size_t i = 0; i < descriptors->open.count; i++) {
        int candidate = descriptors->open.items[i];
        if (identify(candidate, &other) < 0 ||
            (other.device == wanted.device && other.inode == wanted.inode &&
             is_open_for(candidate, O_WRONLY)))
            return true;
    }
    return false;
}
