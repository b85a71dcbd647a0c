/* MSG_PEEK always shows the first datagram, whatever a process that shares the socket is doing. */
#include "cycles.h"
#include <sys/socket.h>

static int pair[2];

static void peek_for_a_while(void)
{
    for (long end = now_ms() + 700; now_ms() < end;) {
        long first = -1;
        ssize_t got = recv(pair[1], &first, sizeof first, MSG_PEEK | MSG_DONTWAIT);
        if (got != sizeof first || first != 0)
            fail("peeked %zd bytes of datagram %ld", got, first);
    }
}

int main(void)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    for (long i = 0; i < 64; i++)
        REQUIRE(send(pair[0], &i, sizeof i, 0) == sizeof i);
    pid_t child = fork_child(peek_for_a_while);
    for (long end = now_ms() + 700; now_ms() < end;)
        collect();
    require_success(child);
    require_no_skips();
}
