/* Sockets and terminals with timeouts of their own time out as they would, in stdio too. */
#include "interruption.h"

#include <netinet/in.h>
#include <pty.h>
#include <sys/uio.h>

ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);

static int idle[2], full[2];
static char byte, plenty[4 * MB];

#define ONE_BYTE (&(struct iovec){&byte, 1})
#define MESSAGE ((struct msghdr){.msg_iov = ONE_BYTE, .msg_iovlen = 1})

TIMES_OUT(in_read_chk, __read_chk(idle[0], &byte, 1, 1), EAGAIN)
TIMES_OUT(in_write, write(full[0], &byte, 1), EAGAIN)
TIMES_OUT(in_writev, writev(full[0], ONE_BYTE, 1), EAGAIN)
TIMES_OUT(in_sendmsg, sendmsg(full[0], &MESSAGE, 0), EAGAIN)
TIMES_OUT(in_raw_send, syscall(SYS_sendto, full[0], &byte, 1, 0, NULL, 0), EAGAIN)

static void open_pair(int type, int ends[2])
{
    REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
    set_timeout(ends[0], SO_RCVTIMEO, WAIT_MS);
    set_timeout(ends[0], SO_SNDTIMEO, WAIT_MS);
}

static void in_partial_receives(void)
{
    int ends[2];
    char two[2];
    open_pair(SOCK_STREAM, ends);
    REQUIRE(write(ends[1], "a", 1) == 1);
    REQUIRE_FULL_WAIT(__recv_chk(ends[0], two, 2, 2, MSG_WAITALL) == 1);
    REQUIRE_FULL_WAIT(recvmsg(ends[0], &MESSAGE, 0) == -1 && errno == EAGAIN);
    REQUIRE_FULL_WAIT(readv(ends[0], ONE_BYTE, 1) == -1 && errno == EAGAIN);
    close_both(ends);
}

static void in_partial_write(void)
{
    int ends[2];
    open_pair(SOCK_STREAM, ends);
    REQUIRE_FULL_WAIT((size_t)write(ends[0], plenty, sizeof plenty) < sizeof plenty);
    close_both(ends);
}

static void in_recvmmsg(void)
{
    int ends[2];
    struct mmsghdr messages[2] = {{.msg_hdr = MESSAGE}, {.msg_hdr = MESSAGE}};
    open_pair(SOCK_DGRAM, ends);
    REQUIRE(write(ends[1], "a", 1) == 1);
    REQUIRE_FULL_WAIT(recvmmsg(ends[0], messages, 2, 0, NULL) == 1);
    REQUIRE_FULL_WAIT(recvmmsg(ends[0], messages, 2, 0, NULL) == -1 && errno == EAGAIN);
    close_both(ends);
}

/* Connects to a listener of our own until its backlog is full. */
static void connect_until(int error, struct sockaddr *address, socklen_t bytes)
{
    int listener = socket(address->sa_family, SOCK_STREAM, 0), clients[8], count = 0;
    REQUIRE(bind(listener, address, bytes) == 0 && listen(listener, 0) == 0);
    bytes = sizeof(struct sockaddr_storage);
    REQUIRE(getsockname(listener, address, &bytes) == 0);
    long began;
    do {
        REQUIRE(count < COUNT(clients));
        clients[count] = socket(address->sa_family, SOCK_STREAM, 0);
        set_timeout(clients[count], SO_SNDTIMEO, WAIT_MS);
        began = last_tick_ms();
    } while (connect(clients[count++], address, bytes) == 0);
    REQUIRE(errno == error && now_ms() - began >= WAIT_MS - 10);
    while (count > 0)
        close(clients[--count]);
    close(listener);
}

static void in_connect(void)
{
    struct sockaddr_storage address = {.ss_family = AF_UNIX};
    connect_until(EAGAIN, (struct sockaddr *)&address, sizeof address.ss_family);
    struct sockaddr_in loopback = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connect_until(EINPROGRESS, memcpy(&address, &loopback, sizeof loopback), sizeof loopback);
}

static void in_terminal(void)
{
    int ends[2];
    struct termios settings = {.c_cflag = CREAD | CS8, .c_cc[VTIME] = 1};
    REQUIRE(openpty(&ends[1], &ends[0], NULL, &settings, NULL) == 0);
    REQUIRE_FULL_WAIT(read(ends[0], &byte, 1) == 0);
    close_both(ends);
}

/* Elsewhere the kernel overwrites the descriptor with the result, and libc keeps no copy. */
static void in_stdio(void)
{
#ifdef __x86_64__
    int ends[2];
    open_pair(SOCK_STREAM, ends);
    FILE *input = fdopen(ends[0], "r"), *output = fdopen(dup(full[0]), "w");
    REQUIRE_FULL_WAIT(fgetc(input) == EOF && errno == EAGAIN);
    REQUIRE_FULL_WAIT(fputc('a', output) == 'a' && fflush(output) == EOF && errno == EAGAIN);
    fclose(input);
    fclose(output);
    close(ends[1]);
#endif
}

int main(void)
{
    open_pair(SOCK_STREAM, idle);
    open_pair(SOCK_STREAM, full);
    while (send(full[0], plenty, sizeof plenty, MSG_DONTWAIT) > 0)
        continue;
    RUN_WHILE_COLLECTING(in_read_chk, in_write, in_writev, in_sendmsg, in_raw_send,
                         in_partial_receives, in_partial_write, in_recvmmsg, in_connect,
                         in_terminal, in_stdio);
}
