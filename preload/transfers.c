/* The functions that move data or make connections. libc's second names get wrappers of their own,
 * because another preloaded library may call them to reach the real function. */
#include "runtime/calls/call.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define BUFFER_WRAPPER(name, pointer, number) \
    CALL_WRAPPER(ssize_t, name, (int fd, pointer buffer, size_t count), (fd, buffer, count), \
                 number, fd, buffer, count)
BUFFER_WRAPPER(read, void *, SYS_read)
BUFFER_WRAPPER(__read, void *, SYS_read)
BUFFER_WRAPPER(write, const void *, SYS_write)
BUFFER_WRAPPER(__write, const void *, SYS_write)
CALL_WRAPPER(ssize_t, __read_chk, (int fd, void *buffer, size_t count, size_t capacity),
             (fd, buffer, count, capacity), SYS_read, fd, buffer, count)

#define PREAD_WRAPPER(name) \
    CALL_WRAPPER(ssize_t, name, (int fd, void *buffer, size_t count, off_t offset), \
                 (fd, buffer, count, offset), SYS_pread64, fd, buffer, count, offset)
PREAD_WRAPPER(pread)
PREAD_WRAPPER(pread64)
PREAD_WRAPPER(__pread64)

#define CHECKED_PREAD_WRAPPER(name) \
    CALL_WRAPPER(ssize_t, name, \
                 (int fd, void *buffer, size_t count, off_t offset, size_t capacity), \
                 (fd, buffer, count, offset, capacity), SYS_pread64, fd, buffer, count, offset)
CHECKED_PREAD_WRAPPER(__pread_chk)
CHECKED_PREAD_WRAPPER(__pread64_chk)

#define VECTOR_WRAPPER(name, number) \
    CALL_WRAPPER(ssize_t, name, (int fd, const struct iovec *vector, int count), \
                 (fd, vector, count), number, fd, vector, count)
VECTOR_WRAPPER(readv, SYS_readv)
VECTOR_WRAPPER(writev, SYS_writev)

#define PREADV_WRAPPER(name) \
    CALL_WRAPPER(ssize_t, name, (int fd, const struct iovec *vector, int count, off_t offset), \
                 (fd, vector, count, offset), SYS_preadv, fd, vector, count, offset)
PREADV_WRAPPER(preadv)
PREADV_WRAPPER(preadv64)

#define FLAGGED_VECTOR_WRAPPER(name, number) \
    CALL_WRAPPER(ssize_t, name, \
                 (int fd, const struct iovec *vector, int count, off_t offset, int flags), \
                 (fd, vector, count, offset, flags), number, fd, vector, count, offset, 0, flags)
FLAGGED_VECTOR_WRAPPER(preadv2, SYS_preadv2)
FLAGGED_VECTOR_WRAPPER(preadv64v2, SYS_preadv2)
FLAGGED_VECTOR_WRAPPER(pwritev2, SYS_pwritev2)
FLAGGED_VECTOR_WRAPPER(pwritev64v2, SYS_pwritev2)

CALL_WRAPPER(ssize_t, getrandom, (void *buffer, size_t count, unsigned flags),
             (buffer, count, flags), SYS_getrandom, buffer, count, flags)

#define SOCKET_WRAPPER(name, pointer, number) \
    CALL_WRAPPER(ssize_t, name, (int fd, pointer buffer, size_t count, int flags), \
                 (fd, buffer, count, flags), number, fd, buffer, count, flags)
SOCKET_WRAPPER(recv, void *, SYS_recvfrom)
SOCKET_WRAPPER(send, const void *, SYS_sendto)
SOCKET_WRAPPER(__send, const void *, SYS_sendto)
CALL_WRAPPER(ssize_t, __recv_chk, (int fd, void *buffer, size_t count, size_t capacity, int flags),
             (fd, buffer, count, capacity, flags), SYS_recvfrom, fd, buffer, count, flags)

CALL_WRAPPER(ssize_t, recvfrom,
             (int fd, void *buffer, size_t count, int flags, __SOCKADDR_ARG peer,
              socklen_t *peer_bytes),
             (fd, buffer, count, flags, peer, peer_bytes), SYS_recvfrom, fd, buffer, count, flags,
             peer.__sockaddr__, peer_bytes)
CALL_WRAPPER(ssize_t, __recvfrom_chk,
             (int fd, void *buffer, size_t count, size_t capacity, int flags, struct sockaddr *peer,
              socklen_t *peer_bytes),
             (fd, buffer, count, capacity, flags, peer, peer_bytes), SYS_recvfrom, fd, buffer,
             count, flags, peer, peer_bytes)
CALL_WRAPPER(ssize_t, sendto,
             (int fd, const void *buffer, size_t count, int flags, __CONST_SOCKADDR_ARG peer,
              socklen_t peer_bytes),
             (fd, buffer, count, flags, peer, peer_bytes), SYS_sendto, fd, buffer, count, flags,
             peer.__sockaddr__, peer_bytes)

CALL_WRAPPER(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags),
             SYS_recvmsg, fd, message, flags)
CALL_WRAPPER(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
             (fd, message, flags), SYS_sendmsg, fd, message, flags)
CALL_WRAPPER(int, recvmmsg,
             (int fd, struct mmsghdr *messages, unsigned count, int flags,
              struct timespec *timeout),
             (fd, messages, count, flags, timeout), SYS_recvmmsg, fd, messages, count, flags,
             timeout)
CALL_WRAPPER(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
             (fd, messages, count, flags), SYS_sendmmsg, fd, messages, count, flags)

CALL_WRAPPER(int, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *peer_bytes),
             (fd, peer, peer_bytes), SYS_accept, fd, peer.__sockaddr__, peer_bytes)
CALL_WRAPPER(int, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *peer_bytes, int flags),
             (fd, peer, peer_bytes, flags), SYS_accept4, fd, peer.__sockaddr__, peer_bytes, flags)

#define CONNECT_WRAPPER(name) \
    CALL_WRAPPER(int, name, (int fd, __CONST_SOCKADDR_ARG peer, socklen_t peer_bytes), \
                 (fd, peer, peer_bytes), SYS_connect, fd, peer.__sockaddr__, peer_bytes)
CONNECT_WRAPPER(connect)
CONNECT_WRAPPER(__connect)

#define SPLICE_WRAPPER(name) \
    CALL_WRAPPER(ssize_t, name, \
                 (int from, off64_t *from_offset, int to, off64_t *to_offset, size_t count, \
                  unsigned flags), \
                 (from, from_offset, to, to_offset, count, flags), SYS_##name, from, from_offset, \
                 to, to_offset, count, flags)
SPLICE_WRAPPER(splice)
SPLICE_WRAPPER(copy_file_range)

#define SENDFILE_WRAPPER(name) \
    EXPORT ssize_t name(int to, int from, off_t *offset, size_t count) \
    { \
        return CALL_UNCANCELLABLE(NEXT(name)(to, from, offset, count), SYS_sendfile, to, from, \
                                  offset, count); \
    }
SENDFILE_WRAPPER(sendfile)
SENDFILE_WRAPPER(sendfile64)
