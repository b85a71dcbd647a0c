/* Tasks: short-lived threads of ours that glibc knows nothing about.
 *
 * A task blocks every signal. Its thread-local storage starts as zeros, so it may use errno, our
 * THREAD_LOCAL variables, <string.h> and libunwind, but not malloc, stdio or the locale. A stop
 * passes tasks over. Starting one is safe in a signal handler. */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>

enum task_descriptors {
    TASK_NO_DESCRIPTORS,     /* an empty table of its own: what it opens, the program cannot see */
    TASK_COPIED_DESCRIPTORS, /* a copy of the starter's table, which holds those files open */
    TASK_SHARED_DESCRIPTORS, /* the starter's table */
};

/* All zero before the first start. Keep it in static or own memory until it is joined. */
struct task {
    _Atomic uint32_t running_tid; /* the kernel sets it, and clears it at the end */
    int tid;
    void *memory; /* kept from one start to the next */
    void (*body)(void *);
    void *argument;
    enum task_descriptors descriptors;
    bool has_own_descriptors;
    int kept_fd;
};

/* Joins the previous run first. False where the system allows no further thread. */
bool task_start(struct task *task, enum task_descriptors descriptors, void (*body)(void *),
                void *argument);

/* Returns once the body has. */
void task_await(struct task *task);

/* Returns once the kernel no longer counts the thread, as unshare(2) requires. */
void task_join(struct task *task);

/* Joins, then gives back the stack. */
void task_release(struct task *task);

/* In the child of a fork, where no task lives on. */
void task_forget(struct task *task);

bool task_is_self(void);

/* Whether the caller's descriptor table is not the program's. */
bool task_has_own_descriptors(void);

/* Whether the thread is a task that has not finished its body. */
bool task_has_tid(int tid);

/* In a task: a copy of one of the program's descriptors, or a negated errno. */
long task_borrow_descriptor(int fd);

/* Where the kernel lends none, a task keeps this one from its start. Until that task ends, the
 * program's closing it then does not close the file. */
void task_will_borrow(int fd);
