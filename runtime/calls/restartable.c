#include "runtime/calls/restartable.h"

#include "base/os.h"
#include "runtime/calls/descriptor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool waits_on(long fd)
{
    enum descriptor_kind kind = descriptor_kind(fd);
    return kind != DESCRIPTOR_FILE && kind != DESCRIPTOR_ENDLESS && descriptor_blocks(fd);
}

static bool opening_waits(long directory, long path, long flags)
{
    struct stat status = {0};
    os_call(SYS_newfstatat, directory, path, &status, 0);
    return !(flags & O_NONBLOCK) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

bool restartable_waits(const struct system_call *call)
{
    const long *arguments = call->arguments;
    int second = (int)arguments[1];
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_sendfile:
    case SYS_vmsplice:
        return waits_on(arguments[0]);
    case SYS_splice:
    case SYS_tee:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        return descriptor_blocks(arguments[0]);
    case SYS_recvfrom:
    case SYS_sendto:
    case SYS_recvmmsg:
    case SYS_sendmmsg:
        return !(arguments[3] & MSG_DONTWAIT) && descriptor_blocks(arguments[0]);
    case SYS_recvmsg:
    case SYS_sendmsg:
        return !(arguments[2] & MSG_DONTWAIT) && descriptor_blocks(arguments[0]);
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
        return false;
    }
}
