/* Pointers wait in a datagram socket that a forked child also has open, and both processes collect.
 */
#include "kernel.h"

static int pair[2];

static void collect_forever(void)
{
    for (;;)
        collect();
}

int main(void)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    pid_t child = fork_child(collect_forever);
    send_blocks(pair[0]);
    scrub();
    for (int i = 0; i < 200; i++)
        collect();
    churn();
    kill(child, SIGKILL);
    receive_blocks(pair[1]);
}
