#include "runtime/calls/shape.h"

#include "base/os.h"
#include "runtime/calls/descriptor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

static const struct shape shapes[] = {
#ifdef SYS_poll
    [SYS_poll] = {MILLISECONDS, .timeout = 3},
    [SYS_select] = {TIMEVAL, .timeout = 5, .remainder = 5},
    [SYS_epoll_wait] = {MILLISECONDS, .timeout = 4},
#endif
    [SYS_nanosleep] = {TIMESPEC, .timeout = 1, .remainder = 2},
    [SYS_clock_nanosleep] = {TIMESPEC, .timeout = 3, .remainder = 4},
    [SYS_ppoll] = {TIMESPEC, .timeout = 3, .remainder = 3, .mask = 4},
    [SYS_pselect6] = {TIMESPEC, .timeout = 5, .remainder = 5, .mask = 6, .mask_is_reference = true},
    [SYS_epoll_pwait] = {MILLISECONDS, .timeout = 4, .mask = 5},
    [SYS_epoll_pwait2] = {TIMESPEC, .timeout = 4, .mask = 5},
    [SYS_rt_sigsuspend] = {UNTIMED, .mask = 1},
    [SYS_rt_sigtimedwait] = {TIMESPEC, .timeout = 3, .mask = 1},
    [SYS_semtimedop] = {TIMESPEC, .timeout = 4, .is_uncancellable = true},
    [SYS_futex] = {TIMESPEC, .timeout = 4},
    [SYS_io_getevents] = {TIMESPEC, .timeout = 5},
    [SYS_io_pgetevents] = {TIMESPEC, .timeout = 5, .mask = 6, .mask_is_reference = true},
    [SYS_read] = {BY_DESCRIPTOR, BUFFER, .direction = POLLIN},
    [SYS_pread64] = {BY_DESCRIPTOR, BUFFER, .direction = POLLIN},
    [SYS_recvfrom] = {BY_DESCRIPTOR, BUFFER, .direction = POLLIN, .flags = 4},
    [SYS_readv] = {BY_DESCRIPTOR, VECTOR, .direction = POLLIN},
    [SYS_preadv] = {BY_DESCRIPTOR, VECTOR, .direction = POLLIN},
    [SYS_preadv2] = {BY_DESCRIPTOR, VECTOR, .direction = POLLIN},
    [SYS_recvmsg] = {BY_DESCRIPTOR, MESSAGE, .direction = POLLIN, .flags = 3},
    [SYS_recvmmsg] = {BY_DESCRIPTOR, MESSAGES, .direction = POLLIN, .flags = 4},
    [SYS_getrandom] = {BY_DESCRIPTOR, RANDOM, .direction = POLLIN},
    [SYS_accept] = {BY_DESCRIPTOR, NOTHING, .direction = POLLIN},
    [SYS_accept4] = {BY_DESCRIPTOR, NOTHING, .direction = POLLIN},
    [SYS_write] = {BY_DESCRIPTOR, BUFFER, .direction = POLLOUT},
    [SYS_sendto] = {BY_DESCRIPTOR, BUFFER, .direction = POLLOUT, .flags = 4},
    [SYS_writev] = {BY_DESCRIPTOR, VECTOR, .direction = POLLOUT},
    [SYS_pwritev2] = {BY_DESCRIPTOR, VECTOR, .direction = POLLOUT},
    [SYS_sendmsg] = {BY_DESCRIPTOR, MESSAGE, .direction = POLLOUT, .flags = 3},
    [SYS_sendmmsg] = {BY_DESCRIPTOR, MESSAGES, .direction = POLLOUT, .flags = 4},
    [SYS_connect] = {BY_DESCRIPTOR, NOTHING, .direction = POLLOUT},
    [SYS_sendfile] = {BY_DESCRIPTOR, SENT_FILE, .direction = POLLOUT, .is_uncancellable = true},
    [SYS_splice] = {BY_DESCRIPTOR, SPLICED, .direction = POLLOUT},
    [SYS_copy_file_range] = {BY_DESCRIPTOR, SPLICED, .direction = POLLOUT},
};

struct shape shape_of(const struct system_call *call)
{
    long number = call->number;
    if ((size_t)number >= COUNT_OF(shapes) ||
        (number == SYS_futex && ((int)call->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT) ||
        (number == SYS_clock_nanosleep && call->arguments[1] & TIMER_ABSTIME))
        return (struct shape){0};
    return shapes[number];
}

static bool transfer_waits(const struct system_call *call, struct shape shape)
{
    if (shape.timing != BY_DESCRIPTOR || shape.form == RANDOM ||
        shape_argument(call, shape.flags) & MSG_DONTWAIT)
        return false;
    enum descriptor_kind kind = descriptor_kind(call->arguments[0]);
    return kind != DESCRIPTOR_FILE && kind != DESCRIPTOR_ENDLESS &&
           descriptor_blocks(call->arguments[0]);
}

static bool opening_waits(long directory, long path, long flags)
{
    struct stat status = {0};
    os_call(SYS_newfstatat, directory, path, &status, 0);
    return !(flags & O_NONBLOCK) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

bool shape_sleeps_restartably(const struct system_call *call)
{
    const long *arguments = call->arguments;
    int second = (int)arguments[1];
    switch (call->number) {
    case SYS_vmsplice:
    case SYS_splice:
    case SYS_tee:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return descriptor_blocks(arguments[0]);
    case SYS_wait4:
        return !(arguments[2] & WNOHANG);
    case SYS_waitid:
        return !(arguments[3] & WNOHANG);
    case SYS_futex:
        return (second & FUTEX_CMD_MASK) == FUTEX_WAIT ||
               (second & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    case SYS_flock:
        return !(second & (LOCK_NB | LOCK_UN));
    case SYS_fcntl:
        return second == F_SETLKW || second == F_OFD_SETLKW;
    case SYS_ioctl:
        return second == TCSETSW || second == TCSETSF || second == TCSBRK;
    case SYS_openat:
        return opening_waits(arguments[0], arguments[1], arguments[2]);
    default:
        return transfer_waits(call, shape_of(call));
    }
}
