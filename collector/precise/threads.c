#include "collector/precise/threads.h"

#include <stdlib.h>

#include "collector/precise/heap.h"

static void set_state(struct thread *thread, enum thread_state state)
{
    struct threads *threads = &thread->heap->threads;
    threads->running += state == THREAD_RUNNING;
    threads->running -= thread->state == THREAD_RUNNING;
    thread->state = state;
    if (threads->stopping && !threads->running)
        pthread_cond_signal(&threads->stopped);
}

/* The flag only hastens a call that takes the lock, so it needs no ordering. */
static void brief(struct thread *thread)
{
    const struct precise_heap *heap = thread->heap;
    thread->public.young_start = heap->nursery.start;
    thread->public.young_bytes = heap->nursery.bytes;
    __atomic_store_n(&thread->public.stop_requested, false, __ATOMIC_RELAXED);
}

static void add(struct precise_heap *heap, struct thread *thread)
{
    thread->heap = heap;
    thread->public.address_mask = ~heap->model.tag_mask;
    precise_remembered_init(&thread->remembered);
    brief(thread);
    thread->next = heap->threads.all;
    heap->threads.all = thread;
    heap->threads.count++;
    set_state(thread, THREAD_RUNNING);
}

static void retire(struct thread *thread)
{
    /* The blocks that are still open must not write to the thread when they end. */
    for (struct tracegc_scope *scope = thread->public.scope; scope; scope = scope->outer)
        scope->innermost = &scope->outer;
    precise_table_free(&thread->remembered.slots);
}

void precise_threads_init(struct precise_heap *heap)
{
    struct threads *threads = &heap->threads;
    pthread_cond_init(&threads->stopped, NULL);
    pthread_cond_init(&threads->resumed, NULL);
    threads->first.visit_roots = heap->options.visit_roots;
    threads->first.roots_data = heap->options.roots_data;
    add(heap, &threads->first);
}

void precise_threads_free(struct threads *threads)
{
    retire(&threads->first);
    pthread_cond_destroy(&threads->stopped);
    pthread_cond_destroy(&threads->resumed);
}

static size_t *movable_bytes(struct precise_heap *heap)
{
    return &(precise_heap_has_nursery(heap) ? &heap->space.young : &heap->space.old)->movable_bytes;
}

void precise_thread_allow(struct thread *thread, size_t bytes)
{
    thread->allowed_bytes += bytes;
    *movable_bytes(thread->heap) += bytes;
}

void precise_thread_refund(struct thread *thread)
{
    precise_thread_close_window(thread);
    *movable_bytes(thread->heap) -= thread->allowed_bytes;
    thread->allowed_bytes = 0;
}

bool precise_thread_yield(struct thread *thread)
{
    struct precise_heap *heap = thread->heap;
    if (!heap->threads.stopping)
        return false;
    set_state(thread, THREAD_PARKED);
    while (thread->state == THREAD_PARKED)
        precise_os_wait(&heap->threads.resumed, &heap->lock);
    return true;
}

void precise_threads_stop(struct thread *self)
{
    struct precise_heap *heap = self->heap;
    struct threads *threads = &heap->threads;
    while (precise_thread_yield(self))
        continue;
    set_state(self, THREAD_PARKED);
    threads->stopping = true;
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        __atomic_store_n(&thread->public.stop_requested, true, __ATOMIC_RELAXED);
    while (threads->running)
        precise_os_wait(&threads->stopped, &heap->lock);
    /* This also sends an allocation made by a callback to the slow path, which refuses it. */
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next)
        precise_thread_refund(thread);
}

void precise_threads_resume(struct precise_heap *heap)
{
    heap->threads.stopping = false;
    for (struct thread *thread = heap->threads.all; thread; thread = thread->next) {
        brief(thread);
        if (thread->state == THREAD_PARKED)
            set_state(thread, THREAD_RUNNING); /* [all-progress] */
    }
    pthread_cond_broadcast(&heap->threads.resumed);
}

struct tracegc_heap *tracegc_thread_attach(struct tracegc_heap *public,
                                           void (*visit_roots)(struct tracegc_tracer *, void *),
                                           void *data)
{
    struct precise_heap *heap = ((struct thread *)public)->heap;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->visit_roots = visit_roots;
    thread->roots_data = data;
    pthread_mutex_lock(&heap->lock);
    add(heap, thread);
    precise_thread_yield(thread);
    precise_heap_unlock(heap);
    return &thread->public;
}

void tracegc_thread_detach(struct tracegc_heap *public)
{
    struct precise_heap *heap = precise_heap_lock(public);
    struct thread *thread = precise_thread_of(public);
    if (thread == &heap->threads.first)
        precise_os_die("tracegc_thread_detach was given what tracegc_heap_create returned");
    precise_thread_refund(thread);
    precise_remembered_merge(&heap->roots.remembered, &thread->remembered);
    precise_pins_adopt(&heap->pins, &thread->pins);
    set_state(thread, THREAD_OUT);
    struct thread **place = &heap->threads.all;
    while (*place != thread)
        place = &(*place)->next;
    *place = thread->next;
    heap->threads.count--;
    precise_heap_unlock(heap);
    retire(thread);
    free(thread);
}

void tracegc_step_out(struct tracegc_heap *public)
{
    struct precise_heap *heap = precise_heap_lock(public);
    set_state(precise_thread_of(public), THREAD_OUT);
    precise_heap_unlock(heap);
}

void tracegc_step_in(struct tracegc_heap *public)
{
    struct thread *thread = (struct thread *)public;
    if (thread->state != THREAD_OUT)
        precise_os_die("tracegc_step_in was called by a thread that had not stepped out");
    pthread_mutex_lock(&thread->heap->lock);
    set_state(thread, THREAD_RUNNING);
    precise_thread_yield(thread);
    precise_heap_unlock(thread->heap);
}

void tracegc_safepoint_slow(struct tracegc_heap *public)
{
    struct precise_heap *heap = precise_heap_lock(public);
    precise_thread_yield(precise_thread_of(public));
    precise_heap_unlock(heap);
}
