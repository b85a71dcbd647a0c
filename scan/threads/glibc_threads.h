/* What glibc knows of threads and their stacks, read from its own lists. Everything read is
 * checked, and whatever fails the check is left out. */
#pragma once

#include "base/bits.h"

struct glibc_thread {
    int tid;                 /* 0 once it has exited */
    bool cached;             /* it is gone, and its stack waits for the next thread */
    struct range descriptor; /* its struct pthread and thread control block */
    struct range stack; /* all that glibc mapped for it, descriptor included; empty if it did not */
    struct range spent; /* in the descriptor: its argument and result */
};

/* From a constructor. */
void glibc_threads_init(void);

/* Exact in a stop. False if this glibc is not understood, or its lists are in flux. */
bool glibc_threads_each(void (*visit)(void *, const struct glibc_thread *), void *argument);

/* The stacks of the threads that a fork left behind count as cached, but the child may still use
 * what is on them. From now on they are left out. */
void glibc_threads_after_fork(void);

/* Whether the address is in libc's own code, or in libpthread's. */
bool glibc_holds_code(uintptr_t address);
