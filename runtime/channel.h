/* Answering the command while the process runs: the live half of format/channel_protocol.h.
 *
 * A task of its own talks to the command. It asks the driver for a turn only to make the snapshot,
 * so a reader that stalls holds up neither the program nor a cycle. Where no task can be started,
 * the thread that took the knock makes the snapshot, and leaves it as a parcel. */
#pragma once

#include <signal.h>
#include <ucontext.h>

/* For stop_hooks.knocked. */
void channel_knocked(const siginfo_t *info, const ucontext_t *context);

/* While cycles are excluded: ends the task, if there is one, and waits until it is gone. */
void channel_hang_up(void);

void channel_after_fork_in_child(void);
