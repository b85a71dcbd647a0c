/* [decided-in-a-call] libgc collects only while a thread is inside one of its calls, and programs
 * count on that: between two calls, a lone thread may unhide a pointer without the lock, or leave
 * in pieces a structure that its mark procedure walks. So marking may run beside the program, but
 * the stop that decides waits for a thread to be at a safepoint: inside a call that may collect,
 * with collection enabled. */
#pragma once

#include "gc/interface.h"

/* These nest. The second waits for a stop that has been promised this thread. */
void safepoint_enter(void);
void safepoint_leave(void);
bool safepoint_is_here(void);

/* The collector's stop_to_decide. It cancels the cycle if no thread comes in time. */
void safepoint_stop(struct collector *collector);
/* Whether that has happened so often that the next cycle must not count on a thread to come. */
bool safepoint_is_rare(void);

void safepoint_after_fork(void);
