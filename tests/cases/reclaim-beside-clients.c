/* A server has a listener, an idle client and one whose request is unread. No cycle stands down. */
#include "cycles.h"
#include <netinet/in.h>

static struct sockaddr_in address = {.sin_family = AF_INET};

static void be_clients(void)
{
    for (int i = 0; i < 2; i++) {
        int client = socket(AF_INET, SOCK_STREAM, 0);
        REQUIRE(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
        REQUIRE(i == 0 || write(client, "request", 7) == 7);
    }
    pause();
}

int main(void)
{
    socklen_t bytes = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (bind(listener, (struct sockaddr *)&address, bytes) != 0)
        skip("a loopback interface");
    REQUIRE(listen(listener, 2) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &bytes) == 0);
    fork_child(be_clients);
    int idle = accept(listener, NULL, NULL), asking = accept(listener, NULL, NULL);
    char request[8] = "";
    REQUIRE(idle >= 0 && recv(asking, request, 1, MSG_PEEK) == 1);
    churn();
    REQUIRE(read(asking, request, sizeof request) == 7 && strcmp(request, "request") == 0);
    require_no_skips();
}
