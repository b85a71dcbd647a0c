/* Pointers wait in a datagram socket, at which another process keeps peeking without libc.
 * max-rss: none (a cycle that is disturbed again and again is skipped) */
#include "filter.h"
#include "kernel.h"

static int pair[2];

static void peek_forever(void)
{
    for (long word;;)
        bare_call(SYS_recvfrom, pair[1], (long)&word, sizeof word, MSG_PEEK | MSG_DONTWAIT);
}

int main(void)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    pid_t child = fork_child(peek_forever);
    send_blocks(pair[0]);
    scrub();
    for (int i = 0; i < 200; i++)
        collect();
    leak(16 * MB);
    /* All of those may have been disturbed. This one cannot be. */
    REQUIRE(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    collect();
    receive_blocks(pair[1]);
}
