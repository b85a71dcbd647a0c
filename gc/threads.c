#include "gc/threads.h"

#include "gc/interface.h"
#include "gc/usage.h"
#include "runtime/allocate.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

struct stack_base {
    void *cold_end;
};

struct start {
    void *(*body)(void *);
    void *argument;
};

extern void *__libc_stack_end;

static THREAD_LOCAL bool is_registered;
/* What the program last said of this thread's stack, or NULL. */
static THREAD_LOCAL void *stack_bottom;

bool threads_register_self(void)
{
    bool was = is_registered;
    is_registered = true;
    return !was;
}

EXPORT int GC_thread_is_registered(void)
{
    return is_registered || os_tid() == os_pid();
}

EXPORT int GC_register_my_thread(const struct stack_base *base)
{
    if (GC_thread_is_registered())
        return GC_DUPLICATE;
    is_registered = true;
    stack_bottom = base->cold_end;
    return GC_SUCCESS;
}

EXPORT int GC_unregister_my_thread(void)
{
    is_registered = false;
    return GC_SUCCESS;
}

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    *(struct start *)argument = (struct start){0};
    is_registered = true;
    return start.body(start.argument);
}

/* The new thread's descriptor, which is a root, holds the start and later the result. */
EXPORT int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*body)(void *), void *argument)
{
    struct start *start =
        usage_add_block(allocate_typed((struct request){sizeof *start, 0, true, TYPE_SCANNED}));
    if (!start)
        return EAGAIN;
    *start = (struct start){body, argument};
    return pthread_create(thread, attributes, run_thread, start);
}

EXPORT int GC_pthread_join(pthread_t thread, void **result)
{
    return pthread_join(thread, result);
}

EXPORT int GC_pthread_detach(pthread_t thread)
{
    return pthread_detach(thread);
}

EXPORT int GC_pthread_cancel(pthread_t thread)
{
    return pthread_cancel(thread);
}

EXPORT void GC_pthread_exit(void *result)
{
    pthread_exit(result);
}

EXPORT int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return pthread_sigmask(how, set, old);
}

EXPORT void *GC_dlopen(const char *path, int flags)
{
    return dlopen(path, flags);
}

EXPORT void *GC_do_blocking(void *(*function)(void *), void *argument)
{
    return function(argument);
}
ALSO(GC_call_with_gc_active, GC_do_blocking);

EXPORT void *GC_call_with_stack_base(void *(*function)(struct stack_base *, void *), void *argument)
{
    struct stack_base base = {&base};
    return function(&base, argument);
}

EXPORT int GC_get_stack_base(struct stack_base *base)
{
    pthread_attr_t attributes;
    void *start;
    size_t bytes;
    /* For the main thread glibc reads /proc, which may be missing. */
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        base->cold_end = __libc_stack_end;
        return os_tid() == os_pid() ? GC_SUCCESS : GC_UNIMPLEMENTED;
    }
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    base->cold_end = (char *)start + bytes;
    return GC_SUCCESS;
}

/* Returns a handle for the thread. */
EXPORT void *GC_get_my_stackbottom(struct stack_base *base)
{
    if (!stack_bottom && GC_get_stack_base(base) == GC_SUCCESS)
        stack_bottom = base->cold_end;
    base->cold_end = stack_bottom;
    return &stack_bottom;
}

EXPORT void GC_set_stackbottom(void **thread, const struct stack_base *base)
{
    *(thread ? thread : &stack_bottom) = base->cold_end;
}
