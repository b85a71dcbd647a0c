#include "demos/lisp/threads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct thread {
    struct vm vm;
    pthread_t id;
    int64_t number;
    value result; /* at first the closure. A root from the spawn to the join. */
    bool succeeded;
    struct thread *next;
};

static void *run(void *data)
{
    struct thread *thread = data;
    tracegc_step_in(thread->vm.heap);
    thread->succeeded = vm_protect(&thread->vm, vm_call_in_place, &thread->result);
    vm_close(&thread->vm);
    return NULL;
}

/* Attaches on the new thread's behalf, so that a failure is the spawner's to handle. */
static bool start(struct vm *vm, struct thread *thread)
{
    tracegc_step_out(vm->heap);
    bool started = vm_open_beside(&thread->vm, vm);
    if (started) {
        tracegc_step_out(thread->vm.heap);
        started = !pthread_create(&thread->id, NULL, run, thread);
        if (!started)
            tracegc_step_in(thread->vm.heap);
    }
    if (!started)
        vm_close(&thread->vm);
    tracegc_step_in(vm->heap);
    return started;
}

int64_t threads_spawn(struct vm *vm, value closure)
{
    struct shared *shared = vm->shared;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread || !tracegc_heap_add_roots(vm->heap, &thread->result, 1)) {
        free(thread);
        vm_fail(vm, "out of memory");
    }
    thread->result = closure;
    if (!start(vm, thread)) {
        tracegc_heap_remove_roots(vm->heap, &thread->result);
        free(thread);
        vm_fail(vm, "cannot start another thread");
    }
    pthread_mutex_lock(&shared->lock);
    int64_t number = thread->number = ++shared->thread_count;
    thread->next = shared->threads;
    shared->threads = thread;
    pthread_mutex_unlock(&shared->lock);
    return number;
}

/* Takes the thread of that number, or with 0 any, off the list. Never takes the caller's own. */
static struct thread *take(struct vm *vm, int64_t number)
{
    struct shared *shared = vm->shared;
    pthread_mutex_lock(&shared->lock);
    struct thread **place = &shared->threads;
    while (*place && ((number && (*place)->number != number) || &(*place)->vm == vm))
        place = &(*place)->next;
    struct thread *thread = *place;
    if (thread)
        *place = thread->next;
    pthread_mutex_unlock(&shared->lock);
    return thread;
}

/* Frees the thread. Returns ABSENT if it failed, and then its message is the caller's. */
static value wait_for(struct vm *vm, struct thread *thread)
{
    tracegc_step_out(vm->heap);
    pthread_join(thread->id, NULL);
    tracegc_step_in(vm->heap);
    value result = thread->succeeded ? thread->result : ABSENT;
    if (!thread->succeeded)
        memcpy(vm->message, thread->vm.message, sizeof vm->message);
    tracegc_heap_remove_roots(vm->heap, &thread->result);
    free(thread);
    return result;
}

value threads_join(struct vm *vm, int64_t number)
{
    struct thread *thread = number ? take(vm, number) : NULL;
    if (!thread)
        vm_fail(vm, "thread %" PRId64 " is not there to be joined", number);
    value result = wait_for(vm, thread);
    if (result == ABSENT)
        vm_fail_again(vm);
    return result;
}

void threads_join_all(struct vm *vm)
{
    for (struct thread *thread; (thread = take(vm, 0));)
        if (wait_for(vm, thread) == ABSENT)
            vm_fail_again(vm);
}

void threads_cancel_all(struct vm *vm)
{
    vm->shared->cancelled = true;
    for (struct thread *thread; (thread = take(vm, 0));)
        wait_for(vm, thread);
}

value threads_call_locked(struct vm *vm, const value *closure)
{
    pthread_mutex_t *lock = &vm->shared->program_lock;
    vm_check_handlers(vm);
    /* The holder may be collecting, and so waiting for this thread. */
    if (pthread_mutex_trylock(lock)) {
        tracegc_step_out(vm->heap);
        pthread_mutex_lock(lock);
        tracegc_step_in(vm->heap);
    }
    value result = *closure;
    bool succeeded = vm_protect(vm, vm_call_in_place, &result);
    pthread_mutex_unlock(lock);
    if (!succeeded)
        vm_fail_again(vm);
    return result;
}
