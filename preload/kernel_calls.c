#include "preload/kernel_calls.h"

#include "base/os.h"
#include "preload/process.h"
#include "preload/protection.h"
#include "runtime/confined.h"
#include "runtime/next.h"
#include "runtime/runtime.h"
#include "scan/kernel/handed.h"
#include "scan/sandbox/filters.h"
#include "scan/sandbox/sandbox.h"

#include <fcntl.h>
#include <mqueue.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* Of each signal, the values of this many are kept: more than the kernel queues by default on a
 * machine with 64 GB. */
enum { SIGNALS_NOTED = 1 << 18, SMALLEST_PAGE_BYTES = 4096 };

static long forward(long number, const long a[6])
{
    return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* A bad pointer must give the program EFAULT, not a crash. One near our own frame needs no call. */
static bool may_read(const void *start, size_t bytes)
{
    uintptr_t own_page = align_down((uintptr_t)__builtin_frame_address(0), SMALLEST_PAGE_BYTES);
    uintptr_t page = align_down((uintptr_t)start, SMALLEST_PAGE_BYTES);
    if (!page || (uintptr_t)start + bytes < page)
        return false;
    for (; page < (uintptr_t)start + bytes; page += SMALLEST_PAGE_BYTES)
        if (page != own_page &&
            os_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EFAULT)
            return false;
    return true;
}

/* Seccomp */

static bool is_filter(const struct sock_fprog *filter)
{
    return may_read(filter, sizeof *filter) && filter->len > 0 && filter->len <= BPF_MAXINSNS &&
           may_read(filter->filter, filter->len * sizeof *filter->filter);
}

/* NULL stands for strict mode. */
static long install_filter(long number, const long a[6], const struct sock_fprog *filter,
                           unsigned flags)
{
    confined_prepare(filter);
    runtime_exclude_cycles();
    sandbox_prepare_for_filter();
    struct filter_change change = sandbox_filters_begin(filter, flags & SECCOMP_FILTER_FLAG_TSYNC);
    long result = forward(number, a);
    /* A positive result is a listener, or else the thread that could not be synchronised. */
    sandbox_filters_end(change,
                        result == 0 || (result > 0 && flags & SECCOMP_FILTER_FLAG_NEW_LISTENER));
    runtime_allow_cycles();
    return result;
}

static long make_seccomp(const long a[6])
{
    const struct sock_fprog *filter = (const struct sock_fprog *)a[2];
    if ((unsigned)a[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)a[1] && !filter)
        return install_filter(SYS_seccomp, a, NULL, 0);
    if ((unsigned)a[0] == SECCOMP_SET_MODE_FILTER && is_filter(filter))
        return install_filter(SYS_seccomp, a, filter, (unsigned)a[1]);
    return forward(SYS_seccomp, a);
}

static long make_prctl(const long a[6])
{
    const struct sock_fprog *filter = (const struct sock_fprog *)a[2];
    if ((int)a[0] == PR_SET_SECCOMP && a[1] == SECCOMP_MODE_STRICT)
        return install_filter(SYS_prctl, a, NULL, 0);
    if ((int)a[0] == PR_SET_SECCOMP && a[1] == SECCOMP_MODE_FILTER && is_filter(filter))
        return install_filter(SYS_prctl, a, filter, 0);
    return forward(SYS_prctl, a);
}

EXPORT int prctl(int option, ...)
{
    long a[6] = {option};
    va_list list;
    va_start(list, option);
    for (int i = 1; i < 5; i++)
        a[i] = va_arg(list, long);
    va_end(list);
    return option == PR_SET_SECCOMP ? (int)make_prctl(a)
                                    : NEXT(prctl)(option, a[1], a[2], a[3], a[4]);
}

/* Epoll */

/* The note comes first: once the kernel has the value, another thread may get the event and
 * replace it. Until the call has succeeded, the old value is safe in this frame. */
static int change_epoll(__typeof__(&epoll_ctl) call, int epoll, int operation, int fd,
                        struct epoll_event *event)
{
    bool adds = operation != EPOLL_CTL_DEL && may_read(event, sizeof *event);
    uint64_t old = handed_swap(HANDED_EPOLL, epoll, fd, adds ? event->data.u64 : 0);
    int result = call(epoll, operation, fd, event);
    if (result != 0)
        handed_swap(HANDED_EPOLL, epoll, fd, old);
    return result;
}

static int raw_epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
    return (int)forward(SYS_epoll_ctl, (const long[6]){epoll, operation, fd, (long)event});
}

EXPORT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
    return change_epoll(NEXT(epoll_ctl), epoll, operation, fd, event);
}

/* Timers, signals and message queues */

/* With SIGEV_THREAD, glibc keeps the value in a list of its own. */
static void note_timer(uintptr_t timer, const struct sigevent *event)
{
    bool held = event && event->sigev_notify != SIGEV_THREAD && event->sigev_notify != SIGEV_NONE;
    if (timer <= INT32_MAX)
        handed_swap(HANDED_TIMER, 0, timer, held ? (uintptr_t)event->sigev_value.sival_ptr : 0);
}

EXPORT int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict timer)
{
    int result = MAY_START_THREAD(NEXT(timer_create)(clock, event, timer));
    if (result == 0)
        note_timer((uintptr_t)*timer, event);
    return result;
}

EXPORT int timer_delete(timer_t timer)
{
    int result = NEXT(timer_delete)(timer);
    if (result == 0)
        note_timer((uintptr_t)timer, NULL);
    return result;
}

/* The note comes last: a stop erases those of signals that are not pending. */
static void note_signal(enum handed_kind kind, int signal, union sigval value)
{
    static _Atomic uint32_t serials[64];
    if (signal < 1 || signal > (int)COUNT_OF(serials) || (uintptr_t)value.sival_ptr <= UINT32_MAX)
        return;
    uint32_t serial = atomic_fetch_add(&serials[signal - 1], 1) % SIGNALS_NOTED;
    handed_swap(kind, signal, serial, (uintptr_t)value.sival_ptr);
    hold_in_register(value.sival_ptr);
}

EXPORT int sigqueue(pid_t pid, int signal, const union sigval value)
{
    int result = NEXT(sigqueue)(pid, signal, value);
    if (result == 0)
        note_signal(HANDED_PROCESS_SIGNAL, signal, value);
    return result;
}

EXPORT int pthread_sigqueue(pthread_t thread, int signal, const union sigval value)
{
    int result = NEXT(pthread_sigqueue)(thread, signal, value);
    if (result == 0)
        note_signal(HANDED_THREAD_SIGNAL, signal, value);
    return result;
}

/* With SIGEV_THREAD, glibc copies the attributes to a block and gives the kernel its only pointer,
 * which we never see. A cycle must not come between that and the note. */
EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    runtime_exclude_cycles();
    int result = MAY_START_THREAD(NEXT(mq_notify)(queue, event));
    if (result == 0) {
        bool hides = event && event->sigev_notify == SIGEV_THREAD && event->sigev_notify_attributes;
        handed_swap(HANDED_QUEUE_THREAD, 0, queue, hides ? UINT64_MAX : 0);
        handed_swap(HANDED_QUEUE, 0, queue, event ? (uintptr_t)event->sigev_value.sival_ptr : 0);
    }
    runtime_allow_cycles();
    return result;
}

/* Mappings */

/* Only files in memory have seals. One that is open for writing can be made writable later. */
static void note_mapping(int flags, int fd)
{
    if (!(flags & MAP_SHARED) || flags & MAP_ANONYMOUS || handed_has_shared_file())
        return;
    long mode = os_call(SYS_fcntl, fd, F_GETFL);
    if (mode == -EBADF || (mode >= 0 && (mode & O_ACCMODE) != O_RDWR))
        return;
    if (os_call(SYS_fcntl, fd, F_GET_SEALS) < 0)
        handed_add_shared_file();
}

EXPORT void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    note_mapping(flags, fd);
    protection_note_call(SYS_mmap, (const long[6]){(long)address, (long)bytes, protection, flags});
    return NEXT(mmap)(address, bytes, protection, flags, fd, offset);
}

EXPORT extern __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

/* syscall() */

static void note_success(long number, const long a[6])
{
    switch (number) {
    case SYS_timer_create:
        note_timer(*(const unsigned *)a[2], (const struct sigevent *)a[1]);
        break;
    case SYS_timer_delete:
        note_timer((unsigned)a[0], NULL);
        break;
    case SYS_rt_sigqueueinfo:
        note_signal(HANDED_PROCESS_SIGNAL, (int)a[1], ((const siginfo_t *)a[2])->si_value);
        break;
    case SYS_rt_tgsigqueueinfo:
        note_signal(HANDED_THREAD_SIGNAL, (int)a[2], ((const siginfo_t *)a[3])->si_value);
        break;
    case SYS_io_setup: {
        uint64_t context = *(const uint64_t *)a[1];
        handed_swap(HANDED_AIO_CONTEXT, 0, (uint32_t)(context / SMALLEST_PAGE_BYTES), context);
        break;
    }
    default:
        break;
    }
}

bool kernel_calls_watches(long number)
{
    return number == SYS_seccomp || number == SYS_prctl || number == SYS_epoll_ctl ||
           number == SYS_timer_create || number == SYS_timer_delete ||
           number == SYS_rt_sigqueueinfo || number == SYS_rt_tgsigqueueinfo ||
           number == SYS_io_setup || number == SYS_userfaultfd || number == SYS_mmap;
}

long kernel_calls_make(long number, const long a[6])
{
    switch (number) {
    case SYS_seccomp:
        return make_seccomp(a);
    case SYS_prctl:
        return make_prctl(a);
    case SYS_epoll_ctl:
        return change_epoll(raw_epoll_ctl, (int)a[0], (int)a[1], (int)a[2], (void *)a[3]);
    case SYS_mmap:
        note_mapping((int)a[3], (int)a[4]);
        break;
    case SYS_userfaultfd:
        /* Ends a cycle that is under way, and that trusts plain loads. */
        runtime_exclude_cycles();
        handed_add_userfaultfd();
        runtime_allow_cycles();
        break;
    default:
        break;
    }
    long result = forward(number, a);
    if (result == 0)
        note_success(number, a);
    return result;
}
