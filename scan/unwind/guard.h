/* Calling libunwind without its side effects: the one place that patches it.
 *
 * Left alone it opens a pipe, calls malloc(), and waits for locks of its own that a stopped thread
 * may hold. So those imports are bound to stand-ins, in its own table of addresses. They differ
 * from libc's functions only inside unwind_guard_run(), so a program that uses libunwind itself
 * sees no change, and no other object's calls pass through us. */
#pragma once

#include <stdbool.h>

/* Runs body() on a roomy stack with signals blocked, one caller at a time. Returns false if
 * libunwind was busy, in which case body() did not run or was cut short. Keeps errno. */
bool unwind_guard_run(void (*body)(void *), void *argument);

void unwind_guard_after_fork_in_child(void);
