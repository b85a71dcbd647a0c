/* Seccomp: we never make a call that a filter would answer by killing or trapping.
 *
 * A filter that the program installs through libc is kept, and run on each of our calls before the
 * kernel sees it. Under an inherited one we rely on a base set of calls, and try the others in a
 * throwaway child. A refused call fails with EPERM, in os_call(). See docs/sandboxes.md. */
#pragma once

#include "base/world.h"

/* Before our first system call: puts the gate in place. Later calls do nothing. */
void sandbox_start(void);

/* On a thread of the program, before each cycle and before any other task is started. The first
 * call may probe. Where it gives a reason, the cycle must not begin. Safe in a signal handler. */
reason sandbox_check(void);

/* Just before a stop, by the thread that makes it: looks for a filter that we did not see on any
 * thread. It opens descriptors, and finds nothing without /proc. */
reason sandbox_check_threads(void);

/* As much of that as the calling thread can learn of itself with no descriptor. */
reason sandbox_check_caller(void);

/* Before the program installs a filter, which may forbid finding out what an inherited one allows.
 */
void sandbox_prepare_for_filter(void);
