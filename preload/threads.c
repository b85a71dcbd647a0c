/* The functions in which glibc may create its first thread, and so replace our handler. */
#include "preload/process.h"
#include "runtime/next.h"
#include "scan/kernel/handed.h"

#include <aio.h>
#include <netdb.h>
#include <pthread.h>
#include <threads.h>

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument)
{
    return MAY_START_THREAD(NEXT(pthread_create)(thread, attributes, body, argument));
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    return MAY_START_THREAD(NEXT(thrd_create)(thread, body, argument));
}

/* That thread queues the signal past our sigqueue(), and then glibc forgets the request. */
static void note_event(const struct sigevent *event)
{
    if (event && event->sigev_notify == SIGEV_SIGNAL &&
        (uintptr_t)event->sigev_value.sival_ptr > UINT32_MAX)
        handed_add_unseen_signal(event->sigev_signo);
}

#define REQUEST_WRAPPER(name, parameters, arguments) \
    EXPORT int name parameters \
    { \
        note_event(&request->aio_sigevent); \
        return MAY_START_THREAD(NEXT(name) arguments); \
    }
typedef struct aiocb *aio_request;
typedef struct aiocb64 *aio_request64;
REQUEST_WRAPPER(aio_read, (aio_request request), (request))
REQUEST_WRAPPER(aio_read64, (aio_request64 request), (request))
REQUEST_WRAPPER(aio_write, (aio_request request), (request))
REQUEST_WRAPPER(aio_write64, (aio_request64 request), (request))
REQUEST_WRAPPER(aio_fsync, (int operation, aio_request request), (operation, request))
REQUEST_WRAPPER(aio_fsync64, (int operation, aio_request64 request), (operation, request))

#define LIST_WRAPPER(name, request) \
    EXPORT int name(int mode, const request list[], int count, struct sigevent *event) \
    { \
        note_event(mode == LIO_NOWAIT ? event : NULL); \
        for (int i = 0; i < count; i++) \
            note_event(list[i] ? &list[i]->aio_sigevent : NULL); \
        return MAY_START_THREAD(NEXT(name)(mode, list, count, event)); \
    }
LIST_WRAPPER(lio_listio, aio_request)
LIST_WRAPPER(lio_listio64, aio_request64)

EXPORT int getaddrinfo_a(int mode, struct gaicb *list[], int count, struct sigevent *event)
{
    note_event(mode == GAI_NOWAIT ? event : NULL);
    return MAY_START_THREAD(NEXT(getaddrinfo_a)(mode, list, count, event));
}
