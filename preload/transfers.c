/* The functions that move data or make connections. libc's second names get wrappers of their own,
 * because another preloaded library may call them to reach the real function. */
#include "preload/wrap.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

WRAP(ssize_t, read, (int, void *, size_t), SYS_read)
WRAP(ssize_t, __read, (int, void *, size_t), SYS_read)
WRAP(ssize_t, write, (int, const void *, size_t), SYS_write)
WRAP(ssize_t, __write, (int, const void *, size_t), SYS_write)
WRAP_WITH(int, eventfd_write, (int, eventfd_t),
          WRAP_MAKE(attempt_write, SYS_write, a, &b, sizeof b) == sizeof b ? 0 : -1)
WRAP(ssize_t, pread, (int, void *, size_t, off_t), SYS_pread64)
WRAP(ssize_t, pread64, (int, void *, size_t, off_t), SYS_pread64)
WRAP(ssize_t, __pread64, (int, void *, size_t, off_t), SYS_pread64)
WRAP(ssize_t, getrandom, (void *, size_t, unsigned), SYS_getrandom)

typedef const struct iovec *vector;
WRAP(ssize_t, readv, (int, vector, int), SYS_readv)
WRAP(ssize_t, writev, (int, vector, int), SYS_writev)
WRAP(ssize_t, preadv, (int, vector, int, off_t), SYS_preadv)
WRAP(ssize_t, preadv64, (int, vector, int, off_t), SYS_preadv)
WRAP_REORDERED(ssize_t, preadv2, (int, vector, int, off_t, int), SYS_preadv2, a, b, c, d, 0, e)
WRAP_REORDERED(ssize_t, preadv64v2, (int, vector, int, off_t, int), SYS_preadv2, a, b, c, d, 0, e)
WRAP_REORDERED(ssize_t, pwritev2, (int, vector, int, off_t, int), SYS_pwritev2, a, b, c, d, 0, e)
WRAP_REORDERED(ssize_t, pwritev64v2, (int, vector, int, off_t, int), SYS_pwritev2, a, b, c, d, 0, e)

WRAP(ssize_t, recv, (int, void *, size_t, int), SYS_recvfrom)
WRAP(ssize_t, recvfrom, (int, void *, size_t, int, struct sockaddr *, socklen_t *), SYS_recvfrom)
WRAP(ssize_t, recvmsg, (int, struct msghdr *, int), SYS_recvmsg)
WRAP(int, recvmmsg, (int, struct mmsghdr *, unsigned, int, struct timespec *), SYS_recvmmsg)
WRAP(ssize_t, send, (int, const void *, size_t, int), SYS_sendto)
WRAP(ssize_t, __send, (int, const void *, size_t, int), SYS_sendto)
WRAP(ssize_t, sendto, (int, const void *, size_t, int, const struct sockaddr *, socklen_t),
     SYS_sendto)
WRAP(ssize_t, sendmsg, (int, const struct msghdr *, int), SYS_sendmsg)
WRAP(int, sendmmsg, (int, struct mmsghdr *, unsigned, int), SYS_sendmmsg)
WRAP(int, accept, (int, struct sockaddr *, socklen_t *), SYS_accept)
WRAP(int, accept4, (int, struct sockaddr *, socklen_t *, int), SYS_accept4)
WRAP(int, connect, (int, const struct sockaddr *, socklen_t), SYS_connect)
WRAP(int, __connect, (int, const struct sockaddr *, socklen_t), SYS_connect)

WRAP(ssize_t, splice, (int, off_t *, int, off_t *, size_t, unsigned), SYS_splice)
WRAP(ssize_t, copy_file_range, (int, off_t *, int, off_t *, size_t, unsigned), SYS_copy_file_range)
WRAP(ssize_t, sendfile, (int, int, off_t *, size_t), SYS_sendfile)
WRAP(ssize_t, sendfile64, (int, int, off_t *, size_t), SYS_sendfile)

/* _FORTIFY_SOURCE adds the capacity of the buffer. */
WRAP_REORDERED(ssize_t, __read_chk, (int, void *, size_t, size_t), SYS_read, a, b, c)
WRAP_REORDERED(ssize_t, __pread_chk, (int, void *, size_t, off_t, size_t), SYS_pread64, a, b, c, d)
WRAP_REORDERED(ssize_t, __pread64_chk, (int, void *, size_t, off_t, size_t), SYS_pread64, a, b, c,
               d)
WRAP_WITH(ssize_t, __recv_chk, (int, void *, size_t, size_t, int),
          c > d ? NEXT(__recv_chk)(a, b, c, d, e)
                : WRAP_MAKE(attempt_recv, SYS_recvfrom, a, b, c, e))
WRAP_WITH(ssize_t, __recvfrom_chk,
          (int, void *, size_t, size_t, int, struct sockaddr *, socklen_t *),
          c > d ? NEXT(__recvfrom_chk)(a, b, c, d, e, f, g)
                : WRAP_MAKE(attempt_recvfrom, SYS_recvfrom, a, b, c, e, f, g))
