#include "scan/kernel/sockets.h"

#include "base/os.h"
#include "scan/kernel/peeking.h"

#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#define DATAGRAM_BYTES (64 * KIB)
/* Peeking at this much costs less than finding out whose connection it is. */
#define PEEKED_UNASKED_BYTES (16 * KIB)

enum { NO_PEEK_OFFSET = -1, MOST_PIECES = 1 << 14, MOST_WALKS = 3 };

static const char unreadable[] = "a socket holds bytes that cannot be copied";
static const char unsent[] = "a connection to the program itself holds unsent bytes";

/* An IPv4 address is kept in its IPv6 form. */
struct endpoint {
    struct in6_addr address;
    in_port_t port;
};

struct bound_port {
    int fd;
    in_port_t port;
};

struct socket_job {
    const struct descriptors *descriptors;
    struct kernel_copies *copies;
    bool ports_listed;
};

static ARRAY_OF(struct bound_port) ports;

static long peek(int fd, char *room, size_t bytes)
{
    return os_call(SYS_recvfrom, fd, room, bytes, MSG_PEEK | MSG_DONTWAIT, NULL, NULL);
}

static bool set_peek_offset(int fd, int offset)
{
    return os_call(SYS_setsockopt, fd, SOL_SOCKET, SO_PEEK_OFF, &offset, sizeof offset) == 0;
}

/* Each peek moves the offset past what it saw, and a read by another process moves it back, which
 * is harmless. A peek by one that takes no turns moves it past bytes that we have not seen. */
static bool nothing_was_skipped(int fd, size_t seen_bytes)
{
    int offset = NO_PEEK_OFFSET;
    descriptors_socket_option(fd, SO_PEEK_OFF, &offset);
    return offset >= 0 && (size_t)offset <= seen_bytes;
}

/* From an offset of 0. `total` is the sum of the lengths, or SIZE_MAX where that is unknown: a
 * connection that has ended gives empty datagrams for ever. The pieces of a stream, which may end
 * anywhere, are joined. Those of a datagram are whole words. */
static bool walk_queue(int fd, size_t total, bool is_stream, struct kernel_copies *copies)
{
    char *joined = is_stream ? kernel_copies_reserve(copies, total) : NULL;
    size_t done = 0;
    for (size_t i = 0; done < total; i++) {
        char *room = is_stream ? joined : kernel_copies_reserve(copies, DATAGRAM_BYTES);
        if (!room || i == MOST_PIECES)
            return false;
        long length =
            is_stream ? peek(fd, room + done, total - done) : peek(fd, room, DATAGRAM_BYTES);
        if (length == -EAGAIN || (is_stream && !length))
            total = done;
        else if (length < 0)
            return false;
        else
            done += (size_t)length;
        if (!nothing_was_skipped(fd, done))
            return false;
        if (!is_stream && length > 0)
            kernel_copies_commit(copies, (size_t)length, "socket");
    }
    if (is_stream)
        kernel_copies_commit(copies, done, "socket");
    return true;
}

/* One peek gives all of a stream, unless it ends early at passed descriptors or credentials. */
static bool peek_at_once(int fd, size_t total, struct kernel_copies *copies)
{
    char *room = kernel_copies_reserve(copies, total);
    if (!room || peek(fd, room, total) != (long)total)
        return false;
    kernel_copies_commit(copies, total, "socket");
    return true;
}

static bool copy_queue(int fd, size_t total, bool is_stream, struct kernel_copies *copies)
{
    int saved = NO_PEEK_OFFSET;
    /* Sockets that have no such option peek from the start. */
    if (descriptors_socket_option(fd, SO_PEEK_OFF, &saved) < 0)
        return is_stream && peek_at_once(fd, total, copies);
    bool has_turn = peeking_begin_turn(fd);
    descriptors_socket_option(fd, SO_PEEK_OFF, &saved);
    bool whole = is_stream && saved < 0 && peek_at_once(fd, total, copies);
    for (int tries = 0; has_turn && !whole && tries < MOST_WALKS && set_peek_offset(fd, 0);
         tries++) {
        whole = walk_queue(fd, total, is_stream, copies);
        set_peek_offset(fd, saved);
    }
    peeking_end_turn(fd);
    return whole;
}

static bool copy_stream(int fd, long count, struct kernel_copies *copies)
{
    return copy_queue(fd, (size_t)count, true, copies);
}

static bool copy_datagrams(int fd, size_t total, struct kernel_copies *copies)
{
    /* A peek would take away an error that the program has yet to see. */
    long events = descriptors_poll(fd);
    if (events >= 0 && !(events & POLLIN))
        return true;
    return events >= 0 && !(events & POLLERR) && copy_queue(fd, total, false, copies);
}

static bool copy_unix_socket(int fd, struct kernel_copies *copies)
{
    int type = 0;
    if (descriptors_socket_option(fd, SO_TYPE, &type) < 0)
        return false;
    if (type == SOCK_DGRAM)
        return copy_datagrams(fd, SIZE_MAX, copies);
    long count = descriptors_count(fd, FIONREAD);
    if (count <= 0)
        return count == 0 || count == -EINVAL; /* which means that it listens */
    return type == SOCK_STREAM ? copy_stream(fd, count, copies)
                               : copy_datagrams(fd, (size_t)count, copies);
}

/* `call` is getsockname or getpeername. A socket of another family has port 0. */
static long get_endpoint(long call, int fd, struct endpoint *endpoint)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } name = {.v6 = {0}};
    socklen_t length = sizeof name;
    long result = os_call(call, fd, &name, &length);
    *endpoint = (struct endpoint){0};
    if (name.v6.sin6_family == AF_INET6) {
        *endpoint = (struct endpoint){name.v6.sin6_addr, name.v6.sin6_port};
    } else if (name.v4.sin_family == AF_INET) {
        endpoint->address.s6_addr16[5] = UINT16_MAX;
        endpoint->address.s6_addr32[3] = name.v4.sin_addr.s_addr;
        endpoint->port = name.v4.sin_port;
    }
    return result;
}

static bool is_this_host(const struct in6_addr *peer, const struct in6_addr *own)
{
    return IN6_IS_ADDR_LOOPBACK(peer) || IN6_ARE_ADDR_EQUAL(peer, own) ||
           (IN6_IS_ADDR_V4MAPPED(peer) && peer->s6_addr[12] == IN_LOOPBACKNET);
}

static void list_ports(struct socket_job *job)
{
    ports.count = 0;
    job->ports_listed = true;
    for (size_t i = 0; i < job->descriptors->open.count; i++) {
        int fd = job->descriptors->open.items[i];
        struct endpoint own;
        if (get_endpoint(SYS_getsockname, fd, &own) == 0 && own.port &&
            !array_push(&ports, (struct bound_port){fd, own.port}))
            kernel_copies_fail(job->copies, unreadable);
    }
}

/* The program's descriptor for the other end of a connection, or -1. */
static int find_other_end(struct socket_job *job, in_port_t own_port, in_port_t peer_port)
{
    if (!job->ports_listed)
        list_ports(job);
    for (size_t i = 0; i < ports.count; i++) {
        struct endpoint peer;
        if (ports.items[i].port == peer_port &&
            get_endpoint(SYS_getpeername, ports.items[i].fd, &peer) == 0 && peer.port == own_port)
            return ports.items[i].fd;
    }
    return -1;
}

/* gVisor does not count the bytes that wait to be sent, so there some always may. */
static reason copy_connection(struct socket_job *job, int fd)
{
    long received = descriptors_count(fd, FIONREAD), waiting = descriptors_count(fd, SIOCOUTQNSD);
    if (received == -EINVAL || (received == 0 && waiting == 0))
        return NULL;
    struct endpoint own, peer;
    long named = get_endpoint(SYS_getpeername, fd, &peer);
    if (received < 0 || (named < 0 && named != -ENOTCONN) ||
        get_endpoint(SYS_getsockname, fd, &own) < 0)
        return unreadable;
    if (named == 0 && !is_this_host(&peer.address, &own.address))
        return NULL;
    if (named == 0 && (waiting || received > (long)PEEKED_UNASKED_BYTES)) {
        int other = find_other_end(job, own.port, peer.port);
        if (other >= 0 && (waiting || descriptors_count(other, SIOCOUTQNSD) != 0))
            return unsent;
        /* The other end may have been the program's until it was closed. */
        if (other < 0 && received > (long)PEEKED_UNASKED_BYTES &&
            !(descriptors_poll(fd) & POLLRDHUP))
            return NULL;
    }
    return !received || copy_stream(fd, received, job->copies) ? NULL : unreadable;
}

static reason copy_inet_socket(struct socket_job *job, int fd)
{
    uint32_t usage[SK_MEMINFO_VARS] = {0};
    socklen_t length = sizeof usage;
    /* Every socket has a buffer, which shows that the zeros mean something. */
    if (os_call(SYS_getsockopt, fd, SOL_SOCKET, SO_MEMINFO, usage, &length) == 0 &&
        usage[SK_MEMINFO_RCVBUF] && !usage[SK_MEMINFO_RMEM_ALLOC] && !usage[SK_MEMINFO_WMEM_QUEUED])
        return NULL;
    int protocol = 0, type = 0;
    if (descriptors_socket_option(fd, SO_TYPE, &type) < 0 ||
        descriptors_socket_option(fd, SO_PROTOCOL, &protocol) < 0)
        return unreadable;
    if (type == SOCK_STREAM && protocol == IPPROTO_TCP)
        return copy_connection(job, fd);
    if (type == SOCK_DGRAM && protocol == IPPROTO_UDP)
        return copy_datagrams(fd, SIZE_MAX, job->copies) ? NULL : unreadable;
    return NULL;
}

void kernel_sockets_copy(const struct descriptors *descriptors, struct kernel_copies *copies)
{
    struct socket_job job = {descriptors, copies, false};
    for (size_t i = 0; i < descriptors->unix_sockets.count && !copies->failure; i++)
        if (!copy_unix_socket(descriptors->unix_sockets.items[i], copies))
            kernel_copies_fail(copies, unreadable);
    for (size_t i = 0; i < descriptors->inet_sockets.count && !copies->failure; i++)
        kernel_copies_fail(copies, copy_inet_socket(&job, descriptors->inet_sockets.items[i]));
}
