/* Under a filter that denies pidfd_getfd, as Docker's does, the reason for a skipped cycle still
 * reaches stderr. That is a socket here, as under systemd, so /proc could not open it. */
#include "filter.h"
#include <sys/socket.h>

static int ends[2];
static const char *options;

static void run_confined(void)
{
    const int denied = SYS_pidfd_getfd;
    install_filter(make_filter(&denied, 1, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW));
    REQUIRE(dup2(ends[1], STDERR_FILENO) >= 0 && setenv("TRACEGC_OPTIONS", options, 1) == 0);
    execl(program_invocation_name, program_invocation_name, "confined", NULL);
}

static int sleep_beside_parent(UNUSED void *unused)
{
    return (int)syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

static void require_reason(const char *with)
{
    options = with;
    require_success(fork_child(run_confined));
    char said[1024] = "";
    REQUIRE(recv(ends[0], said, sizeof said - 1, MSG_DONTWAIT) > 0);
    if (!strstr(said, "tracegc: cycle skipped: "))
        fail("with %s, stderr got only: %s", options, said);
}

int main(int argc, UNUSED char **argv)
{
    if (argc > 1) {
        /* No cycle can run beside a process that shares our memory. */
        static _Alignas(16) char stack[64 * KB];
        pid_t sharer = clone(sleep_beside_parent, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
        REQUIRE(sharer > 0);
        collect();
        return kill(sharer, SIGKILL);
    }
    if (!collector_entry)
        return 0;
    /* To skip here, where there is no seccomp. */
    install_filter(make_filter(NULL, 0, SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW));
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    require_reason("stats=1");
    require_reason("log_cycles=1");
}
