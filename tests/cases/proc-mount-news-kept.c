/* Polling /proc/mounts takes its news away, so only the program may do that. */
#include "mounts.h"
#include <poll.h>

int main(void)
{
    mount_privately("none", "/dev", "tmpfs", 0);
    struct pollfd watch = {dup2(open("/proc/self/mounts", O_RDONLY), 700), POLLPRI, 0};
    REQUIRE(poll(&watch, 1, 0) == 0 && mount("none", "/dev", "tmpfs", 0, NULL) == 0);
    collect();
    REQUIRE(poll(&watch, 1, 0) == 1);
}
