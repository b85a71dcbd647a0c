#include "scan/sandbox/probe.h"

#include "base/arch.h"
#include "base/own.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/sockios.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#define THREAD_FLAGS \
    (CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS | \
     CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)
#define PAGEMAP_SCAN_REQUEST 0xc0606610
#define NO_PID INT32_MAX

enum {
    BASE = 1,
    VITAL = 2,   /* a cycle cannot do without it, and these arguments make it succeed */
    UNTRIED = 4, /* the probe itself needs it, or it cannot be made harmlessly */
    /* Filters tell uses of the call apart by this argument, so each value has its own row. */
    BY_FIRST = 8,
    BY_SECOND = 16,
};

/* The arguments make the call fail or do nothing, and keep the flags that we really pass. */
static const struct call {
    short number, traits;
    long arguments[6];
} calls[] = {
    /* This comes first, since it keeps a piped core dump from starting. */
    {SYS_prctl, BASE | BY_FIRST, {PR_SET_DUMPABLE, 0}},
    {SYS_prctl, BASE | BY_FIRST, {PR_GET_SECCOMP}},
    {SYS_clone, BASE | UNTRIED | BY_FIRST, {0}},
    {SYS_wait4, BASE | UNTRIED, {0}},
    {SYS_exit, BASE | UNTRIED, {0}},
    {SYS_exit_group, BASE | UNTRIED, {0}},
    {SYS_prlimit64, BASE | UNTRIED, {0}},
    {SYS_rt_sigreturn, BASE | VITAL | UNTRIED, {0}},
    {SYS_rt_sigprocmask, BASE | VITAL, {SIG_SETMASK, 0, 0, sizeof(uint64_t)}},
    {SYS_rt_sigaction, BASE | VITAL, {33, 0, 0, sizeof(uint64_t)}},
    {SYS_futex, BASE | VITAL, {0, FUTEX_WAKE_PRIVATE, 1}},
    {SYS_getpid, BASE | VITAL, {0}},
    {SYS_gettid, BASE | VITAL, {0}},
    {SYS_mmap, BASE | VITAL, {0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1}},
    {SYS_brk, BASE, {0}},
    {SYS_munmap, BASE, {0}},
    {SYS_mremap, BASE, {1, 0, 0, MREMAP_MAYMOVE | MREMAP_FIXED}},
    {SYS_mprotect, BASE, {1, 0, PROT_READ}},
    {SYS_madvise, BASE, {1, 0, MADV_DONTNEED}},
    {SYS_clone, BASE | BY_FIRST, {THREAD_FLAGS | CLONE_FILES}},
    {SYS_clone, BASE | BY_FIRST, {THREAD_FLAGS}},
    {SYS_tgkill, BASE, {0}},
    {SYS_rt_tgsigqueueinfo, BASE, {0, 0, 33}},
    {SYS_sched_yield, BASE, {0}},
    {SYS_sched_getaffinity, BASE, {0}},
    {SYS_clock_gettime, BASE, {CLOCK_MONOTONIC}},
    {SYS_openat, BASE, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK}},
    {SYS_close, BASE, {-1}},
    {SYS_read, BASE, {-1}},
    {SYS_pread64, BASE, {-1}},
    {SYS_write, BASE, {-1}},
    {SYS_lseek, BASE, {-1}},
    {SYS_getdents64, BASE, {-1}},
    {SYS_readlinkat, BASE, {AT_FDCWD}},
    {SYS_newfstatat, BASE, {-1, 0, 0, AT_EMPTY_PATH}},
    {SYS_fcntl, BASE, {-1, F_GETFL}},
    {SYS_getcwd, BASE, {0}},
    {SYS_ppoll, BASE, {0, 0, 1}},
    {SYS_getsockopt, BASE, {-1, SOL_SOCKET, SO_TYPE}},
    {SYS_ioctl, BASE | BY_SECOND, {-1, FIONREAD}},

    {SYS_ioctl, BY_SECOND, {-1, SIOCOUTQNSD}},
    {SYS_ioctl, BY_SECOND, {-1, TCGETS}},
    {SYS_ioctl, BY_SECOND, {-1, TIOCGPTN}},
    {SYS_sendmsg, 0, {-1, 0, MSG_DONTWAIT}},
    {SYS_ioctl, BY_SECOND, {-1, PAGEMAP_SCAN_REQUEST}},
    {SYS_ioctl, BY_SECOND, {-1, UFFDIO_API}},
    {SYS_ioctl, BY_SECOND, {-1, UFFDIO_REGISTER}},
    {SYS_ioctl, BY_SECOND, {-1, UFFDIO_UNREGISTER}},
    {SYS_ioctl, BY_SECOND, {-1, UFFDIO_WRITEPROTECT}},
    {SYS_prctl, BY_FIRST, {PR_SET_PDEATHSIG, SIGKILL}},
    {SYS_prctl, BY_FIRST, {PR_SET_NAME}},
    {SYS_prctl, BY_FIRST, {PR_GET_DUMPABLE}},
    {SYS_epoll_create1, 0, {O_CLOEXEC}},
    {SYS_epoll_ctl, 0, {-1}},
    {SYS_eventfd2, 0, {0, O_CLOEXEC}},
    {SYS_shmctl, 0, {-1, IPC_STAT}},
    {SYS_userfaultfd, 0, {O_CLOEXEC | O_NONBLOCK | NEWER_UFFD_USER_MODE_ONLY}},
    {SYS_process_vm_readv, 0, {NO_PID}},
    {SYS_timer_create, 0, {-1}},
    {SYS_timer_settime, 0, {-1}},
    {SYS_mincore, 0, {1}},
    {SYS_msync, 0, {1, 0, MS_ASYNC}},
    {SYS_munlock, 0, {0}},
    {SYS_sysinfo, 0, {0}},
    {SYS_getppid, 0, {0}},
    {SYS_flock, 0, {-1}},
    {SYS_mkdirat, 0, {-1}},
    {SYS_fchmodat, 0, {-1}},
    {SYS_unlinkat, 0, {-1}},
    {SYS_ftruncate, 0, {-1}},
    {SYS_rt_sigtimedwait, 0, {0}},
    {SYS_kill, 0, {NO_PID}},
    {SYS_close_range, 0, {~0U, ~0U}},
    {SYS_pidfd_open, 0, {0}},
    {SYS_pidfd_getfd, 0, {-1}},
    {SYS_fstat, 0, {-1}},
    {SYS_statx, 0, {-1, 0, AT_EMPTY_PATH | AT_STATX_DONT_SYNC}},
    {SYS_fstatfs, 0, {-1}},
    {SYS_fdatasync, 0, {-1}},
    {SYS_ftruncate, 0, {-1}},
    {SYS_fadvise64, 0, {-1}},
    {SYS_pselect6, 0, {-1}},
    {SYS_pipe2, 0, {0, O_CLOEXEC | O_NONBLOCK}},
    {SYS_tee, 0, {-1, -1, 1, SPLICE_F_NONBLOCK}},
    {SYS_recvfrom, 0, {-1, 0, 0, MSG_PEEK | MSG_DONTWAIT}},
    {SYS_setsockopt, 0, {-1, SOL_SOCKET, SO_PEEK_OFF}},
    {SYS_getsockname, 0, {-1}},
    {SYS_getpeername, 0, {-1}},
    {SYS_rt_sigpending, 0, {0, sizeof(uint64_t)}},
    {SYS_mq_getsetattr, 0, {-1}},
    {SYS_msgctl, 0, {-1, IPC_STAT}},
    {SYS_msgrcv, 0, {-1, 0, 0, 0, MSG_COPY | IPC_NOWAIT}},
    {SYS_io_getevents, 0, {0}},
    {SYS_io_uring_enter, 0, {-1}},
};

/* Shared with the child, which dies at the first call that the filter punishes. */
struct progress {
    _Atomic size_t begun;
    _Atomic bool works[COUNT_OF(calls)];
};

static _Atomic bool probed; /* set after `works`, which racing probes fill alike */
static _Atomic bool works[COUNT_OF(calls)];

static const struct call *find_call(long number, const long arguments[6])
{
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == number &&
            (!(call->traits & BY_FIRST) || call->arguments[0] == arguments[0]) &&
            (!(call->traits & BY_SECOND) || (uint32_t)call->arguments[1] == (uint32_t)arguments[1]))
            return call;
    return NULL;
}

bool sandbox_probe_is_base(long number, const long arguments[6])
{
    const struct call *call = find_call(number, arguments);
    return call && call->traits & BASE;
}

bool sandbox_probe_allows(long number, const long arguments[6])
{
    const struct call *call = find_call(number, arguments);
    return call && (atomic_load(&probed) ? atomic_load(&works[call - calls]) : call->traits & BASE);
}

bool sandbox_probe_allows_vital(os_gate_fn *gate)
{
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->traits & VITAL && !gate(call->number, call->arguments))
            return false;
    return gate(SYS_futex, (const long[6]){0, FUTEX_WAIT_BITSET_PRIVATE}) &&
           gate(SYS_futex, (const long[6]){0, FUTEX_WAKE_BITSET_PRIVATE}) &&
           gate(SYS_futex, (const long[6]){0, FUTEX_WAIT});
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void try_thread(long flags)
{
    static _Alignas(16) char stack[4 * KIB];
    static _Atomic uint32_t running;
    arch_clone((unsigned long)flags, stack + sizeof stack, (void *)&running,
               (void *)arch_thread_pointer(), do_nothing, NULL);
    for (uint32_t seen; (seen = atomic_load(&running));)
        os_call(SYS_futex, &running, FUTEX_WAIT, seen);
}

/* A mere error needs no gate, unless we would take the call's success for granted. */
static bool try_call(const struct call *call)
{
    const long *a = call->arguments;
    if (call->traits & UNTRIED)
        return true;
    if (call->number == SYS_clone) {
        try_thread(a[0]);
        return true;
    }
    long result = arch_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
    return !(call->traits & VITAL) || result >= 0 || result == -ENOMEM;
}

static __attribute__((noreturn)) void try_calls(struct progress *progress)
{
    os_call(SYS_prlimit64, 0, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    if (atomic_load(&progress->works[0]))
        try_call(&calls[0]);
    /* A trap must kill. Linux sees to that if the signal is blocked, but gVisor leaves it pending.
     */
    os_call(SYS_rt_sigaction, SIGSYS, (const uint64_t[4]){0}, NULL, sizeof(uint64_t));
    os_swap_signal_mask(~((uint64_t)1 << (SIGSYS - 1)));
    for (size_t i; (i = atomic_fetch_add(&progress->begun, 1)) < COUNT_OF(calls);)
        atomic_store(&progress->works[i], try_call(&calls[i]));
    for (;;)
        arch_syscall(SYS_exit_group, 0, 0, 0, 0, 0, 0);
}

/* With no exit signal, the child is hidden from SIGCHLD and from wait(). It inherits a full signal
 * mask, so it runs no handler of the program's. */
static bool run_children(struct progress *progress)
{
    for (size_t before; (before = atomic_load(&progress->begun)) < COUNT_OF(calls);) {
        long child = os_call(SYS_clone, 0);
        if (child == 0)
            try_calls(progress);
        if (child < 0)
            return false;
        long waited;
        /* Anyone may have stopped it. */
        for (int status = 0;
             (waited = os_call(SYS_wait4, child, &status, __WALL | WUNTRACED)) > 0 &&
             WIFSTOPPED(status);)
            os_call(SYS_tgkill, child, child, SIGCONT);
        if ((waited < 0 && waited != -ECHILD) || atomic_load(&progress->begun) == before)
            return false;
    }
    return true;
}

void sandbox_probe_run(void)
{
    if (atomic_load(&probed) || !os_permits(SYS_clone, (const long[6]){0}) ||
        !os_permits(SYS_wait4, (const long[6]){1, 0, __WALL | WUNTRACED}))
        return;
    struct progress *progress = own_map_shared(sizeof *progress);
    if (!progress)
        return;
    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    if (run_children(progress)) {
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            atomic_store(&works[i], atomic_load(&progress->works[i]));
        atomic_store(&probed, true);
    }
    os_swap_signal_mask(mask);
    own_unmap(progress);
}
