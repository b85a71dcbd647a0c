/* The stop signal's handler: where threads wait out a stop. For scan/threads/stop.c.
 *
 * A thread parks by pushing a record on its own stack onto a list, which is closed between stops.
 * So a signal that comes late either finds the list closed or parks its thread for a later stop,
 * which is just as good, and no stop needs a number. */
#pragma once

#include "scan/threads/stop.h"

struct parked {
    struct stopped_thread thread;
    struct parked *next; /* parked earlier */
    _Atomic bool released;
};

void parking_open(void);
/* Closes the list and lets everyone on it go. */
void parking_release(void);

/* Queues the signal. Returns 0 or a negated errno. */
long parking_summon(int tid);
/* Cancels the signals that nobody has taken yet, which would kill the program after an exec. */
void parking_cancel_summons(void);

/* Counts the times that our handler had to be put in place. */
uint32_t parking_installations(void);

/* The latest arrival, or NULL. */
const struct parked *parking_latest(void);
/* Sleeps until this many have parked since the list opened, at most until the deadline. */
void parking_await(uint32_t count, uint64_t deadline_ns);

/* Has the thread run body(). Unless it is a runner, the earliest arrival or the requester, that
 * wakes all the others too. */
bool parking_run_on(int tid, bool is_runner, void (*body)(void *), void *argument);
