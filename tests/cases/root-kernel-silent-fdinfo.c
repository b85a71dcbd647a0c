/* The only pointers are in epoll, an eventfd and timers, and /proc lists nothing for them, as under
 * gVisor. Empty files are mounted over the real ones. */
#include "filter.h"
#include "kernel.h"
#include "mounts.h"

static int counter;

NOINLINE static void hide_in_counter(void)
{
    REQUIRE(eventfd_write(counter = eventfd(0, 0), (uintptr_t)make_block(3)) == 0);
}

int main(void)
{
    struct hiding_places places;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/fdinfo", getpid());
    mount_privately("none", path, "tmpfs", 0);
    for (int fd = 0; fd < 2 * BLOCKS; fd++) {
        snprintf(path, sizeof path, "/proc/self/task/%d/fdinfo/%d", getpid(), fd);
        REQUIRE(mknod(path, S_IFREG | 0400, 0) == 0);
    }
    mount(path, "/proc/self/timers", NULL, MS_BIND, NULL);
    /* Then no cycle has a thread of its own, with an fdinfo that works. */
    deny((int[]){SYS_clone}, 1);
    hide_everywhere(&places);
    hide_in_counter();
    churn();
    recover_everywhere(&places);
    eventfd_t value;
    REQUIRE(eventfd_read(counter, &value) == 0);
    check_and_free((void *)value, 3);
}
