#include "runtime/calls/descriptor.h"

#include "base/os.h"

#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>

enum descriptor_kind descriptor_kind(long fd)
{
    struct stat status = {.st_mode = S_IFREG};
    struct termios settings;
    os_call(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
    switch (status.st_mode & S_IFMT) {
    case S_IFREG:
    case S_IFBLK:
    case S_IFDIR:
        return DESCRIPTOR_FILE;
    case S_IFIFO:
        return DESCRIPTOR_PIPE;
    case S_IFSOCK:
        return DESCRIPTOR_SOCKET;
    case S_IFCHR:
        /* Minors 5, 7, 8 and 9 are zero, full, random and urandom. */
        if (major(status.st_rdev) == MEM_MAJOR && minor(status.st_rdev) - 5 <= 4)
            return DESCRIPTOR_ENDLESS;
        return os_call(SYS_ioctl, fd, TCGETS, &settings) ? DESCRIPTOR_OTHER : DESCRIPTOR_TERMINAL;
    default:
        return DESCRIPTOR_OTHER;
    }
}

bool descriptor_blocks(long fd)
{
    long flags = os_call(SYS_fcntl, fd, F_GETFL);
    return flags >= 0 && !(flags & O_NONBLOCK);
}

int descriptor_socket_option(long fd, int option)
{
    int value = 0;
    socklen_t bytes = sizeof value;
    os_call(SYS_getsockopt, fd, SOL_SOCKET, option, &value, &bytes);
    return value;
}

uint64_t descriptor_socket_timeout_ns(long fd, int option)
{
    struct timeval value = {0};
    socklen_t bytes = sizeof value;
    os_call(SYS_getsockopt, fd, SOL_SOCKET, option, &value, &bytes);
    return min_size((size_t)value.tv_sec, UINT32_MAX) * SECOND_NS + (size_t)value.tv_usec * US_NS;
}

/* The master of a pseudo-terminal reports the settings of its other end, and does not obey them. */
static bool read_raw_settings(long fd, struct termios *settings)
{
    unsigned number;
    *settings = (struct termios){.c_lflag = ICANON};
    os_call(SYS_ioctl, fd, TCGETS, settings);
    return !(settings->c_lflag & ICANON) && os_call(SYS_ioctl, fd, TIOCGPTN, &number) != 0;
}

uint64_t descriptor_terminal_timeout_ns(long fd)
{
    struct termios settings;
    if (!read_raw_settings(fd, &settings) || settings.c_cc[VMIN] || !descriptor_blocks(fd))
        return 0;
    return settings.c_cc[VTIME] * (SECOND_NS / 10);
}

size_t descriptor_terminal_minimum(long fd)
{
    struct termios settings;
    return read_raw_settings(fd, &settings) && !settings.c_cc[VTIME] ? settings.c_cc[VMIN] : 0;
}
