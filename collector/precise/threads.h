/* The threads that use a heap, and the safepoint protocol, which tests/models/safepoint.pml checks.
 *
 * Whoever collects asks the others to stop, and waits until none is running. A thread notices when
 * it next calls the library for memory, or polls. States change only under the heap's lock, which
 * the collector holds from when all have stopped until it lets them go.
 *
 * [all-progress]  The collector itself makes the parked threads running again, so the next
 *                 collection must wait for them, and none is starved. */
#pragma once

#include <pthread.h>

#include "collector/precise/os.h"
#include "collector/precise/roots.h"
#include "collector/precise/space.h"

enum thread_state { THREAD_OUT, THREAD_RUNNING, THREAD_PARKED };

/* While it is running, only the thread touches what follows `state`. */
struct thread {
    struct tracegc_heap public; /* its cursor and limit are a zeroed window before `buffer` */
    struct precise_heap *heap;
    struct thread *next;
    enum thread_state state;
    struct buffer buffer;
    size_t allowed_bytes; /* may be allocated beyond the window without the lock */
    struct remembered remembered;
    struct pin_chunk *pins;
    void (*visit_roots)(struct tracegc_tracer *tracer, void *data);
    void *roots_data;
    char fault[200]; /* the verifier's last */
};

struct threads {
    struct thread first; /* the one that tracegc_heap_create returned */
    struct thread *all;
    size_t count;
    size_t running;
    bool stopping;
    pthread_cond_t stopped, resumed;
};

/* For a call from the program. */
static inline struct thread *precise_thread_of(struct tracegc_heap *public)
{
    struct thread *thread = (struct thread *)public;
    if (thread->state == THREAD_PARKED)
        precise_os_die("a trace function or root callback called into its heap");
    if (thread->state == THREAD_OUT)
        precise_os_die("a thread that had stepped out called into its heap");
    return thread;
}

/* Puts what is left of the window back in the buffer. */
static inline void precise_thread_close_window(struct thread *thread)
{
    size_t left_bytes = (size_t)(thread->public.limit - thread->public.cursor);
    if (left_bytes)
        thread->buffer.cursor = thread->public.cursor;
    thread->allowed_bytes += left_bytes;
    thread->public.limit = thread->public.cursor;
}

void precise_threads_init(struct precise_heap *heap);
void precise_threads_free(struct threads *threads);

/* The rest need the heap's lock. */

void precise_thread_allow(struct thread *thread, size_t bytes);
/* Gives up what the thread was allowed and has not allocated. */
void precise_thread_refund(struct thread *thread);

/* Waits out the collection that has been asked for, if any. Another may be asked for meanwhile. */
bool precise_thread_yield(struct thread *thread);
/* Returns when all others are parked or out, and all have been refunded. */
void precise_threads_stop(struct thread *self);
void precise_threads_resume(struct precise_heap *heap);
