/* The functions in which glibc may create its first thread, and so replace our handler, and
 * the one that gives a thread a segment. */
#include "preload/wrap.h"
#include "scan/kernel/handed.h"

#include <aio.h>
#include <netdb.h>
#include <pthread.h>
#include <threads.h>

#define THREAD_WRAPPER(name, types, preparation) \
    WRAP_WITH(int, name, types, ((preparation), MAY_START_THREAD(NEXT(name)(WRAP_NAMES types))))

typedef void *(*thread_body)(void *);

/* Before glibc 2.34, code that can do without libpthread finds these functions, and may try them.
 * librt and libanl start their threads through them too. */
#define START_THREAD(call, failure) \
    (glibc_is_single_threaded() && !next_find("pthread_create").start \
         ? (failure) \
         : MAY_START_THREAD((glibc_note_thread(), call)))
WRAP_WITH(int, pthread_create, (pthread_t *, const pthread_attr_t *, thread_body, void *),
          START_THREAD(NEXT(pthread_create)(a, b, c, d), EAGAIN))
WRAP_WITH(int, thrd_create, (thrd_t *, thrd_start_t, void *),
          START_THREAD(NEXT(thrd_create)(a, b, c), thrd_error))

/* Not exported. The precise heap's workers need them, and libc has them only from glibc 2.34. */
int pthread_join(pthread_t thread, void **result)
{
    return NEXT(pthread_join)(thread, result);
}

int pthread_setname_np(pthread_t thread, const char *name)
{
    return NEXT(pthread_setname_np)(thread, name);
}

#ifdef SYS_arch_prctl
WRAP(int, arch_prctl, (int, uintptr_t), SYS_arch_prctl)
#endif

/* That thread queues the signal past our sigqueue(), and then glibc forgets the request. */
static void note_event(const struct sigevent *event)
{
    if (event && event->sigev_notify == SIGEV_SIGNAL &&
        (uintptr_t)event->sigev_value.sival_ptr > UINT32_MAX)
        handed_add_unseen_signal(event->sigev_signo);
}

/* The two kinds of request are the same on a 64-bit system. */
static void note_list(int mode, const void *list, int count, const struct sigevent *event)
{
    note_event(mode == LIO_NOWAIT ? event : NULL);
    for (struct aiocb *const *request = list; count > 0; request++, count--)
        note_event(*request ? &(*request)->aio_sigevent : NULL);
}

THREAD_WRAPPER(aio_read, (struct aiocb *), note_event(&a->aio_sigevent))
THREAD_WRAPPER(aio_read64, (struct aiocb64 *), note_event(&a->aio_sigevent))
THREAD_WRAPPER(aio_write, (struct aiocb *), note_event(&a->aio_sigevent))
THREAD_WRAPPER(aio_write64, (struct aiocb64 *), note_event(&a->aio_sigevent))
THREAD_WRAPPER(aio_fsync, (int, struct aiocb *), note_event(&b->aio_sigevent))
THREAD_WRAPPER(aio_fsync64, (int, struct aiocb64 *), note_event(&b->aio_sigevent))
THREAD_WRAPPER(lio_listio, (int, struct aiocb *const *, int, struct sigevent *),
               note_list(a, b, c, d))
THREAD_WRAPPER(lio_listio64, (int, struct aiocb64 *const *, int, struct sigevent *),
               note_list(a, b, c, d))
THREAD_WRAPPER(getaddrinfo_a, (int, struct gaicb **, int, struct sigevent *),
               note_event(a == GAI_NOWAIT ? d : NULL))
