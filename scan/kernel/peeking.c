#include "scan/kernel/peeking.h"

#include "base/os.h"
#include "scan/kernel/descriptors.h"

#include <fcntl.h>
#include <sys/socket.h>

/* A turn lasts microseconds, unless its process is stopped. */
#define PATIENCE_NS (250 * MS_NS)
#define NAP_NS (20 * US_NS)

/* A cycle locks this byte, and a thread that peeks the byte of its tid. Each then looks for the
 * other. One lock would not do, since all threads of a process own its locks together. */
enum { TURN_BYTE = 0, TO_THE_END = 0 };

static long set_lock(int fd, short type, int byte)
{
    return os_call(SYS_fcntl, fd, F_SETLK,
                   &((struct flock){.l_type = type, .l_start = byte, .l_len = 1}));
}

static bool is_locked_by_others(int fd, int first, int count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = first, .l_len = count};
    return os_call(SYS_fcntl, fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* False once patience has run out. The deadline starts as 0. */
static bool nap(uint64_t *deadline_ns)
{
    if (!*deadline_ns)
        *deadline_ns = os_now_ns() + PATIENCE_NS;
    os_sleep(NAP_NS);
    return os_now_ns() < *deadline_ns;
}

bool peeking_begin_turn(int fd)
{
    uint64_t deadline_ns = 0;
    for (long result; (result = set_lock(fd, F_WRLCK, TURN_BYTE)) != 0;)
        if (result != -EAGAIN || !nap(&deadline_ns))
            return false;
    while (is_locked_by_others(fd, TURN_BYTE + 1, TO_THE_END)) {
        if (!nap(&deadline_ns)) {
            peeking_end_turn(fd);
            return false;
        }
    }
    return true;
}

void peeking_end_turn(int fd)
{
    set_lock(fd, F_UNLCK, TURN_BYTE);
}

/* A peek that loses patience goes ahead. The cycle notices the offset move, and starts again. */
int peeking_enter(int fd)
{
    int offset, tid = os_tid();
    if (descriptors_socket_option(fd, SO_PEEK_OFF, &offset) < 0)
        return -1;
    for (uint64_t deadline_ns = 0; set_lock(fd, F_RDLCK, tid) == 0;) {
        if (!is_locked_by_others(fd, TURN_BYTE, 1))
            return fd;
        set_lock(fd, F_UNLCK, tid);
        if (!nap(&deadline_ns))
            break;
    }
    return -1;
}

void peeking_leave(const int *entered)
{
    if (*entered >= 0)
        set_lock(*entered, F_UNLCK, os_tid());
}
