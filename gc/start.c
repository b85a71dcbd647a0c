/* Setting up, at the first call or from the constructor, whichever comes first. */
#include "gc/alloc_lock.h"
#include "gc/cycles.h"
#include "gc/imports.h"
#include "gc/kinds.h"
#include "gc/roots.h"
#include "gc/threads.h"
#include "runtime/runtime.h"

#include <pthread.h>

extern void *__libc_stack_end;

struct collector *_Atomic gc_started;
static _Atomic bool init_was_called;

static void start(void)
{
    struct collector *collector = runtime_collector();
    if (!collector)
        check_fail("the address space has no room for a heap");
    collector->heap->types.malloc_is_manual = runtime_options()->malloc == MALLOC_KEEP;
    /* Each type has its own span of each class, and most of those stay nearly empty. */
    collector->heap->chunks.small_paged = 24 * MIB / CHUNK_BYTES;
    if (!GC_stackbottom)
        GC_stackbottom = __libc_stack_end;
    kinds_start(collector->heap);
    roots_start(collector);
    alloc_lock_start(collector);
    cycles_start(collector);
    gc_started = collector;
}

struct collector *gc_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return gc_started;
}

/* Before the constructor that lets cycles begin. */
__attribute__((constructor(101))) static void construct(void)
{
    gc_start();
    imports_take_over();
}

/* After it, since this folder is linked last. */
__attribute__((constructor)) static void begin(void)
{
    cycles_begin();
}

EXPORT void GC_init(void)
{
    gc_collector();
    if (atomic_exchange(&init_was_called, true))
        return;
    /* The caller may be a library that was opened since, or have a constructor before ours. */
    imports_check();
    threads_register_self();
}

EXPORT int GC_is_init_called(void)
{
    return init_was_called;
}

/* Major, minor and patch level of the interface, a byte each. */
EXPORT unsigned GC_get_version(void)
{
    return 0x080202;
}
