/* Filters that kill are installed without libc: on a thread, alone and on top of a known one. */
#include "filter.h"

static void confine(void)
{
    static const int calls[] = {SYS_clone, SYS_statx, SYS_ppoll, SYS_userfaultfd, SYS_mincore};
    install_filter_unseen(
        make_filter(calls, COUNT(calls), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW));
}

static void leak_a_little(void)
{
    for (int i = 0; i < 4; i++) {
        leak(8 * MB);
        collect();
    }
}

static void alone(void)
{
    confine();
    leak_a_little();
}

/* Since Linux 5.9. Without the count, nothing tells one filter from two. */
static int filters_are_counted(void)
{
    char status[8 * KB] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    REQUIRE(read(fd, status, sizeof status - 1) > 0 && close(fd) == 0);
    return strstr(status, "Seccomp_filters:") != NULL;
}

static void on_top(void)
{
    install_filter(punish_unusual_calls(SECCOMP_RET_ERRNO | EPERM));
    alone();
}

static void confined_thread(void)
{
    confine();
    hold_blocks();
}

int main(void)
{
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == 0 || errno != EFAULT)
        skip("seccomp");
    require_success(fork_child(alone));
    if (filters_are_counted())
        require_success(fork_child(on_top));
    start(confined_thread);
    leak_a_little();
    finish();
    churn();
}
