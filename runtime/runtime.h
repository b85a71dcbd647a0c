/* The life of the one collector in a process: start, fork and exit, and keeping cycles out of the
 * way of calls that a cycle would disturb. Everything here keeps errno. */
#pragma once

#include "base/world.h"

/* False in a vfork child, which shares our memory but must leave it alone, and in the child of a
 * fork that we did not see. It costs a system call. */
bool runtime_is_own_process(void);

/* From exclude to allow there is no cycle, no task, no clone and no stop signal on its way. One
 * under way is cut short, or left stuck if the caller has interrupted the allocator. They nest, any
 * number of threads may be between them, they are safe in a signal handler, and they do nothing
 * unless runtime_is_own_process(). */
void runtime_exclude_cycles(void);
void runtime_allow_cycles(void);

/* For the ways to fork that run no pthread_atfork() handlers. Safe in a signal handler: where that
 * has interrupted the allocator, the child goes without cycles. The second takes what the first
 * returned. */
bool runtime_before_bare_fork(void);
void runtime_after_bare_fork(bool prepared, bool in_child);
