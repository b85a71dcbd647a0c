/* The functions that give the kernel a value to hand back with an event. */
#include "preload/wrap.h"
#include "runtime/calls/handing.h"

#include <mqueue.h>
#include <sys/epoll.h>

WRAP(int, epoll_ctl, (int, int, int, struct epoll_event *), SYS_epoll_ctl)

EXPORT int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict timer)
{
    int result = MAY_START_THREAD(NEXT(timer_create)(clock, event, timer));
    if (result == 0)
        handing_note_timer((uintptr_t)*timer, event);
    return result;
}

EXPORT int timer_delete(timer_t timer)
{
    int result = NEXT(timer_delete)(timer);
    if (result == 0)
        handing_note_timer((uintptr_t)timer, NULL);
    return result;
}

EXPORT int sigqueue(pid_t pid, int signal, const union sigval value)
{
    int result = NEXT(sigqueue)(pid, signal, value);
    if (result == 0)
        handing_note_signal(HANDED_PROCESS_SIGNAL, signal, value);
    return result;
}

EXPORT int pthread_sigqueue(pthread_t thread, int signal, const union sigval value)
{
    int result = NEXT(pthread_sigqueue)(thread, signal, value);
    if (result == 0)
        handing_note_signal(HANDED_THREAD_SIGNAL, signal, value);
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
