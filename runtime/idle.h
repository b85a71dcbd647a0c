/* Giving back what nobody uses: the caches of idle threads, and the free memory of a process that
 * has gone quiet.
 *
 * No thread of ours waits for that. While there is much to give back, a timer of the kernel's sends
 * the stop signal once, and its handler starts a job. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* From the allocator's slow paths: sets the timer, if that is worth it and it is not set. */
void idle_poll(void);

/* For a signal that is no stop. Returns whether it was the timer's. */
bool idle_signalled(const siginfo_t *info);

/* In a job: empties the caches that have not been used since the last call, if they hold much.
 * Returns how much. */
size_t idle_empty_caches(void);

/* While cycles are excluded: no signal is to come. */
void idle_cancel(void);

void idle_after_fork_in_child(void);
