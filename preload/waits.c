/* The functions that wait for time to pass, for descriptors or for another thread. A retry makes
 * the same system call as glibc does, so a seccomp filter that allows the one allows the other. */
#include "base/os.h"
#include "preload/wrap.h"
#include "runtime/calls/mask.h"
#include "runtime/calls/watch.h"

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

typedef const struct timespec *timespec_ptr;

#define AS_SLEEP SYS_clock_nanosleep, CLOCK_REALTIME, 0
WRAP_REORDERED(int, nanosleep, (timespec_ptr, struct timespec *), AS_SLEEP, a, b)
WRAP_REORDERED(int, __nanosleep, (timespec_ptr, struct timespec *), AS_SLEEP, a, b)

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
    return (int)CALL_LIBC(NEXT(usleep)(microseconds), AS_SLEEP, &duration);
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
    long result = CALL_WATCHED(true, attempt_sleep(&left), SYSTEM_CALL(AS_SLEEP, &left, &left));
    return call_to_libc(result) ? (unsigned)left.tv_sec : 0;
}

EXPORT int thrd_sleep(const struct timespec *duration, struct timespec *left)
{
    enum { INTERRUPTED = -1 };
    int first;
    long result =
        CALL_WATCHED(true, (first = NEXT(thrd_sleep)(duration, left)) == INTERRUPTED ? -EINTR : 0,
                     SYSTEM_CALL(AS_SLEEP, duration, left));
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

EXPORT int pause(void)
{
    return (int)CALL_LIBC(NEXT(pause)(), AS_PAUSE);
}

WRAP_REORDERED(int, poll, (struct pollfd *, nfds_t, int), AS_POLL(a, b, c))
WRAP_REORDERED(int, __poll, (struct pollfd *, nfds_t, int), AS_POLL(a, b, c))
WRAP_REORDERED(int, __poll_chk, (struct pollfd *, nfds_t, int, size_t), AS_POLL(a, b, c))

/* The system call writes the time left over its timeout, which libc's callers must not see. */
#define COPIED(timeout) \
    ((timeout) ? memcpy(&(struct timespec){0, 0}, timeout, sizeof *(timeout)) : NULL)

/* Changes the parameter, so that libc gets the cleaned mask too. */
#define CLEANED(mask) ((mask) = mask_clean(mask, &(sigset_t){{0}}))

WRAP_REORDERED(int, ppoll, (struct pollfd *, nfds_t, timespec_ptr, const sigset_t *), SYS_ppoll, a,
               b, COPIED(c), CLEANED(d), MASK_BYTES)
WRAP_REORDERED(int, __ppoll_chk, (struct pollfd *, nfds_t, timespec_ptr, const sigset_t *, size_t),
               SYS_ppoll, a, b, COPIED(c), CLEANED(d), MASK_BYTES)
WRAP_REORDERED(int, pselect, (int, fd_set *, fd_set *, fd_set *, timespec_ptr, const sigset_t *),
               SYS_pselect6, a, b, c, d, COPIED(e),
               (&(struct mask_reference){CLEANED(f), MASK_BYTES}))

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

WRAP_WITH(int, select, (int, fd_set *, fd_set *, fd_set *, struct timeval *),
          select_with(NEXT(select), a, b, c, d, e))
WRAP_WITH(int, __select, (int, fd_set *, fd_set *, fd_set *, struct timeval *),
          select_with(NEXT(__select), a, b, c, d, e))

typedef struct epoll_event *events;
WRAP(int, epoll_wait, (int, events, int, int), AS_EPOLL_WAIT)
WRAP(int, epoll_pwait, (int, events, int, int, const sigset_t *), SYS_epoll_pwait, MASK_BYTES)
WRAP_RECENT(int, epoll_pwait2, (int, events, int, timespec_ptr, const sigset_t *), MASK_BYTES)

/* On hugetlbfs, and on the tmpfs of older kernels, any signal makes these fail. */
#define FALLOCATE_WRAPPERS(name) \
    WRAP(int, name, (int, int, off_t, off_t), SYS_fallocate) \
    WRAP_WITH(int, posix_##name, (int, off_t, off_t), \
              -CALL_WATCHED(false, -NEXT(posix_##name)(a, b, c), \
                            SYSTEM_CALL(SYS_fallocate, a, 0, b, c)))
FALLOCATE_WRAPPERS(fallocate)
FALLOCATE_WRAPPERS(fallocate64)

WRAP(int, tcdrain, (int), SYS_ioctl, TCSBRK, 1)
WRAP(int, msgsnd, (int, const void *, size_t, int), SYS_msgsnd)
WRAP(ssize_t, msgrcv, (int, void *, size_t, long, int), SYS_msgrcv)
WRAP(int, semop, (int, struct sembuf *, size_t), SYS_semtimedop)
WRAP(int, semtimedop, (int, struct sembuf *, size_t, timespec_ptr), SYS_semtimedop)

/* The waits below keep state of their own around the system call, so libc has to make the retry. */

/* For glibc before 2.30. A deadline on the monotonic clock becomes one on the real-time clock. */
EXPORT int sem_clockwait(sem_t *, clockid_t, timespec_ptr);
static int clockwait_by_real_time(sem_t *semaphore, clockid_t clock, timespec_ptr deadline)
{
    struct timespec now, until = *deadline;
    if (clock != CLOCK_REALTIME && clock_gettime(clock, &now) == 0) {
        uint64_t left_ns = size_beyond(call_ns_of(*deadline), call_ns_of(now));
        clock_gettime(CLOCK_REALTIME, &now);
        until = call_timespec_of(call_ns_of(now) + left_ns);
    }
    return NEXT(sem_timedwait)(semaphore, &until);
}

static int wait_on_semaphore(sem_t *semaphore, const clockid_t *clock,
                             const struct timespec *deadline)
{
    int saved_errno = errno, result;
    uint32_t outer_state = watch_state();
    watch_set_state(WATCH_OPEN);
    for (const struct timespec *until = deadline;; until = &watch.deadline) {
        result = clock ? NEXT_OR(sem_clockwait, clockwait_by_real_time)(semaphore, *clock, until)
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

WRAP_WITH(int, sem_timedwait, (sem_t *, timespec_ptr), wait_on_semaphore(a, NULL, b))
WRAP_WITH(int, sem_clockwait, (sem_t *, clockid_t, timespec_ptr), wait_on_semaphore(a, &b, c))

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
