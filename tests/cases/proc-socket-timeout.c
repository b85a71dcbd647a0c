/* recv and accept with SO_RCVTIMEO, which the kernel never restarts, time out rather than fail with
 * EINTR. */
#include "case.h"
#include <sys/socket.h>

static int pair[2], listener;

static void in_recv(void)
{
    char byte;
    REQUIRE_FULL_WAIT(recv(pair[0], &byte, 1, 0) == -1 && errno == EAGAIN);
}

static void in_accept(void)
{
    REQUIRE_FULL_WAIT(accept(listener, NULL, NULL) == -1 && errno == EAGAIN);
}

int main(void)
{
    struct timeval timeout = {.tv_usec = WAIT_US};
    struct sockaddr unnamed = {.sa_family = AF_UNIX};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(listener, &unnamed, sizeof unnamed.sa_family) == 0 && listen(listener, 1) == 0);
    REQUIRE(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    REQUIRE(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    /* gVisor's accept never times out. */
    alarm(5);
    in_accept();
    alarm(0);
    repeat(in_recv);
    repeat(in_accept);
    churn();
    finish();
}
