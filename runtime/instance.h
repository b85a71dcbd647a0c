/* The one heap and collector of the process. They are set up by the first allocation, which may
 * come before any constructor. Cycles begin only after ours has run. Only runtime/ includes
 * this: it passes down what the other parts need. */
#pragma once

#include "collector/audit.h"
#include "inspect/subject.h"

struct instance {
    _Atomic bool has_heap; /* releases the options and the heap */
    _Atomic int pid;       /* 0 until the constructor has run */
    struct subject subject;
    struct options options;

    struct audit audit;
    struct collector collector;
    struct heap heap;
    struct process process;
};

extern __attribute__((visibility("hidden"))) struct instance instance;

/* False only if the address space has no room for a heap. */
bool instance_make_heap(void);

static inline bool instance_has_heap(void)
{
    return LIKELY(atomic_load_explicit(&instance.has_heap, memory_order_acquire)) ||
           instance_make_heap();
}

/* False in a vfork child, which shares our memory but must leave it alone, and in the child of a
 * fork that we did not see. It costs a system call. */
bool instance_is_own_process(void);

/* Whether memory is to be zeroed between owners whatever the cycles find. */
bool instance_always_scrubs(void);
