/* Two threads have a descriptor table each, with the same numbers for different epoll sets, and
 * there is no /proc to ask. The collector may stand down.
 * max-rss: none */
#include "kernel.h"
#include <sched.h>

static void worker(void)
{
    if (unshare(CLONE_FILES) != 0)
        skip("unshare");
    int epoll = hide_in_epoll();
    park();
    recover_from_epoll(epoll);
}

int main(void)
{
    if (geteuid() != 0 && unshare(CLONE_NEWUSER) != 0)
        skip("root or user namespaces");
    if (chroot("/dev") != 0)
        skip("permission to chroot");
    start(worker);
    int epoll = hide_in_epoll();
    churn();
    recover_from_epoll(epoll);
    finish();
}
