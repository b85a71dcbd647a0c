/* The functions that wait for time to pass, for descriptors or for another thread. A retry makes
 * the same system call as glibc does, so a seccomp filter that allows the one allows the other. */
#include "base/os.h"
#include "runtime/calls/call.h"
#include "runtime/calls/mask.h"
#include "runtime/calls/watch.h"
#include "scan/kernel/messages.h"

#include <aio.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <termios.h>
#include <threads.h>
#include <unistd.h>

#define NANOSLEEP_WRAPPER(name) \
    CALL_WRAPPER(int, name, (const struct timespec *duration, struct timespec *left), \
                 (duration, left), SYS_clock_nanosleep, CLOCK_REALTIME, 0, duration, left)
NANOSLEEP_WRAPPER(nanosleep)
NANOSLEEP_WRAPPER(__nanosleep)

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *left)
{
    /* The kernel knows the process's clock by another number here. */
    const clockid_t kernel_process_clock = -6;
    clockid_t kernel_clock = clock == CLOCK_PROCESS_CPUTIME_ID ? kernel_process_clock : clock;
    return (int)-CALL_WATCHED(true, -NEXT(clock_nanosleep)(clock, flags, time, left),
                              SYSTEM_CALL(SYS_clock_nanosleep, kernel_clock, flags, time, left));
}

EXPORT int usleep(useconds_t microseconds)
{
    struct timespec duration = call_timespec_of(microseconds * US_NS);
    return (int)CALL_LIBC(NEXT(usleep)(microseconds), SYS_clock_nanosleep, CLOCK_REALTIME, 0,
                          &duration);
}

/* sleep() returns 0 when interrupted in its last second, and tells that apart only by errno. */
static long attempt_sleep(struct timespec *left)
{
    int saved_errno = errno;
    errno = 0;
    left->tv_sec = NEXT(sleep)((unsigned)left->tv_sec);
    long result = errno == EINTR || left->tv_sec ? -EINTR : 0;
    errno = saved_errno;
    return result;
}

EXPORT unsigned sleep(unsigned seconds)
{
    struct timespec left = {.tv_sec = seconds};
    long result = CALL_WATCHED(true, attempt_sleep(&left),
                               SYSTEM_CALL(SYS_clock_nanosleep, CLOCK_REALTIME, 0, &left, &left));
    return call_to_libc(result) ? (unsigned)left.tv_sec : 0;
}

EXPORT int thrd_sleep(const struct timespec *duration, struct timespec *left)
{
    enum { INTERRUPTED = -1 };
    int first;
    long result =
        CALL_WATCHED(true, (first = NEXT(thrd_sleep)(duration, left)) == INTERRUPTED ? -EINTR : 0,
                     SYSTEM_CALL(SYS_clock_nanosleep, CLOCK_REALTIME, 0, duration, left));
    return first == INTERRUPTED && result == 0 ? 0 : first;
}

#ifdef SYS_poll
#define AS_POLL(entries, count, timeout_ms) SYS_poll, entries, count, timeout_ms
#define AS_EPOLL_WAIT SYS_epoll_wait
#define AS_PAUSE SYS_pause
#else
#define AS_POLL(entries, count, timeout_ms) \
    SYS_ppoll, entries, count, timespec_of_ms(timeout_ms, &(struct timespec){0})
#define AS_EPOLL_WAIT SYS_epoll_pwait
#define AS_PAUSE SYS_ppoll

static struct timespec *timespec_of_ms(int timeout_ms, struct timespec *time)
{
    *time = call_timespec_of((unsigned)timeout_ms * MS_NS);
    return timeout_ms < 0 ? NULL : time;
}
#endif

CALL_WRAPPER(int, pause, (void), (), AS_PAUSE)

#define POLL_WRAPPER(name) \
    CALL_WRAPPER(int, name, (struct pollfd * entries, nfds_t count, int timeout_ms), \
                 (entries, count, timeout_ms), AS_POLL(entries, count, timeout_ms))
POLL_WRAPPER(poll)
POLL_WRAPPER(__poll)
CALL_WRAPPER(int, __poll_chk,
             (struct pollfd * entries, nfds_t count, int timeout_ms, size_t capacity),
             (entries, count, timeout_ms, capacity), AS_POLL(entries, count, timeout_ms))

/* The system call writes the time left over its timeout, which libc's callers must not see. */
static struct timespec *copy_timeout(const struct timespec *timeout, struct timespec *copy)
{
    return timeout ? memcpy(copy, timeout, sizeof *copy) : NULL;
}

EXPORT int ppoll(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask)
{
    sigset_t cleaned;
    struct timespec left;
    mask = mask_clean(mask, &cleaned);
    return (int)CALL_LIBC(NEXT(ppoll)(entries, count, timeout, mask), SYS_ppoll, entries, count,
                          copy_timeout(timeout, &left), mask, sizeof(uint64_t));
}

EXPORT int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t capacity)
{
    sigset_t cleaned;
    struct timespec left;
    mask = mask_clean(mask, &cleaned);
    return (int)CALL_LIBC(NEXT(__ppoll_chk)(entries, count, timeout, mask, capacity), SYS_ppoll,
                          entries, count, copy_timeout(timeout, &left), mask, sizeof(uint64_t));
}

static int select_with(__typeof__(&select) next, int count, fd_set *reads, fd_set *writes,
                       fd_set *errors, struct timeval *timeout)
{
    struct timespec left = {0};
    if (timeout)
        left = (struct timespec){timeout->tv_sec, (long)((uint32_t)timeout->tv_usec * US_NS)};
    uint64_t total_ns = call_ns_of(left);
    long result = CALL_LIBC(next(count, reads, writes, errors, timeout), SYS_pselect6, count, reads,
                            writes, errors, timeout ? &left : NULL);
    bool was_resumed = call_ns_of(left) != total_ns;
    if (timeout && was_resumed)
        *timeout = (struct timeval){left.tv_sec, left.tv_nsec / (long)US_NS};
    return (int)result;
}

#define SELECT_WRAPPER(name) \
    EXPORT int name(int, fd_set *, fd_set *, fd_set *, struct timeval *); \
    int name(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout) \
    { \
        return select_with(NEXT(name), count, reads, writes, errors, timeout); \
    }
SELECT_WRAPPER(select)
SELECT_WRAPPER(__select)

EXPORT int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                   const struct timespec *timeout, const sigset_t *mask)
{
    sigset_t cleaned;
    struct timespec left;
    struct mask_reference reference = {mask_clean(mask, &cleaned), sizeof(uint64_t)};
    return (int)CALL_LIBC(NEXT(pselect)(count, reads, writes, errors, timeout, reference.set),
                          SYS_pselect6, count, reads, writes, errors, copy_timeout(timeout, &left),
                          &reference);
}

CALL_WRAPPER(int, epoll_wait, (int fd, struct epoll_event *events, int count, int timeout_ms),
             (fd, events, count, timeout_ms), AS_EPOLL_WAIT, fd, events, count, timeout_ms)

#define EPOLL_PWAIT_WRAPPER(name, timeout_type) \
    EXPORT int name(int fd, struct epoll_event *events, int count, timeout_type timeout, \
                    const sigset_t *mask) \
    { \
        sigset_t cleaned; \
        mask = mask_clean(mask, &cleaned); \
        return (int)CALL_LIBC(NEXT(name)(fd, events, count, timeout, mask), SYS_##name, fd, \
                              events, count, timeout, mask, sizeof(uint64_t)); \
    }
EPOLL_PWAIT_WRAPPER(epoll_pwait, int)
EPOLL_PWAIT_WRAPPER(epoll_pwait2, const struct timespec *)

/* On hugetlbfs, and on the tmpfs of older kernels, any signal makes these fail. */
#define FALLOCATE_WRAPPERS(name) \
    CALL_WRAPPER(int, name, (int fd, int mode, off_t offset, off_t bytes), \
                 (fd, mode, offset, bytes), SYS_fallocate, fd, mode, offset, bytes) \
    EXPORT int posix_##name(int fd, off_t offset, off_t bytes) \
    { \
        return (int)-CALL_WATCHED(false, -NEXT(posix_##name)(fd, offset, bytes), \
                                  SYSTEM_CALL(SYS_fallocate, fd, 0, offset, bytes)); \
    }
FALLOCATE_WRAPPERS(fallocate)
FALLOCATE_WRAPPERS(fallocate64)

CALL_WRAPPER(int, tcdrain, (int fd), (fd), SYS_ioctl, fd, TCSBRK, 1)

EXPORT int msgsnd(int queue, const void *message, size_t bytes, int flags)
{
    kernel_messages_add_queue(queue);
    return (int)CALL_LIBC(NEXT(msgsnd)(queue, message, bytes, flags), SYS_msgsnd, queue, message,
                          bytes, flags);
}

CALL_WRAPPER(ssize_t, msgrcv, (int queue, void *message, size_t bytes, long type, int flags),
             (queue, message, bytes, type, flags), SYS_msgrcv, queue, message, bytes, type, flags)

EXPORT int semop(int set, struct sembuf *operations, size_t count)
{
    return (int)CALL_UNCANCELLABLE(NEXT(semop)(set, operations, count), SYS_semtimedop, set,
                                   operations, count);
}

EXPORT int semtimedop(int set, struct sembuf *operations, size_t count,
                      const struct timespec *timeout)
{
    return (int)CALL_UNCANCELLABLE(NEXT(semtimedop)(set, operations, count, timeout),
                                   SYS_semtimedop, set, operations, count, timeout);
}

/* The waits below keep state of their own around the system call, so libc has to make the retry. */

static int wait_on_semaphore(sem_t *semaphore, const clockid_t *clock,
                             const struct timespec *deadline)
{
    int saved_errno = errno, result;
    uint32_t outer_state = watch_state();
    watch_set_state(WATCH_OPEN);
    for (const struct timespec *until = deadline;; until = &watch.deadline) {
        result = clock ? NEXT(sem_clockwait)(semaphore, *clock, until)
                       : NEXT(sem_timedwait)(semaphore, until);
        if (result && errno == ETIMEDOUT && until != deadline && !watch_is_open())
            errno = EINTR;
        if (!result || errno != EINTR)
            break;
        watch.deadline = *deadline;
        atomic_signal_fence(memory_order_seq_cst);
        if (!watch_take_cut())
            break;
        errno = saved_errno;
    }
    watch_set_state(outer_state);
    return result;
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    return wait_on_semaphore(semaphore, NULL, deadline);
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    return wait_on_semaphore(semaphore, &clock, deadline);
}

static bool must_suspend_again(uint64_t began_ns, const struct timespec *timeout,
                               struct timespec *left)
{
    if (!timeout)
        return false;
    uint64_t total_ns = call_ns_of(*timeout);
    *left = call_timespec_of(total_ns - min_size(total_ns, os_now_ns() - began_ns));
    return watch_take_cut();
}

#define SUSPEND_WRAPPER(name, request, was_interrupted) \
    EXPORT int name(const struct request *const list[], int count, const struct timespec *timeout) \
    { \
        int saved_errno = errno; \
        uint64_t began_ns = os_now_ns(); \
        uint32_t outer_state = watch_state(); \
        watch_set_state(WATCH_OPEN); \
        int result = NEXT(name)(list, count, timeout); \
        struct timespec left; \
        while ((was_interrupted) && must_suspend_again(began_ns, timeout, &left)) { \
            errno = saved_errno; \
            result = NEXT(name)(list, count, &left); \
        } \
        watch_set_state(outer_state); \
        return result; \
    }
SUSPEND_WRAPPER(aio_suspend, aiocb, result == -1 && errno == EINTR)
SUSPEND_WRAPPER(aio_suspend64, aiocb64, result == -1 && errno == EINTR)
SUSPEND_WRAPPER(gai_suspend, gaicb, result == EAI_INTR)
