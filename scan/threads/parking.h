/* The stop signal's handler: where threads wait out a stop.
 *
 * The stop signal is glibc's SIGSETXID, which libc lets no program block, handle or wait for. Ours
 * are queued (SI_QUEUE); glibc's own (SI_TKILL) are passed on to its handler, and every signal is
 * blocked in ours.
 *
 * A thread parks by pushing a record on its own stack onto a list, which is closed between stops.
 * So a signal that comes late either finds the list closed or parks its thread for a later stop,
 * which is just as good, and no stop needs a number. */
#pragma once

#include "base/glibc.h"
#include "base/stopped.h"

#include <signal.h>
#include <stdatomic.h>

enum { STOP_SIGNAL = GLIBC_SETXID_SIGNAL };

/* Each hook runs in the handler, on the program's stack, with every signal blocked. */
struct stop_hooks {
    /* Last thing before the handler returns from any signal that is not glibc's. */
    void (*interrupted)(ucontext_t *context);
    /* A queued signal that is not a stop: someone knocks. */
    void (*knocked)(const siginfo_t *info, const ucontext_t *context);
};

void stop_set_hooks(const struct stop_hooks *hooks);

/* Puts our handler in place. glibc replaces it once, as it creates its first thread. Call
 * it too when scan/threads/alternate_stacks.h may have changed its mind. */
bool stop_install_handler(void);

/* Before a thread that blocked every signal for a stop goes back to this mask. The kernel would
 * have given a signal for the process to the main thread, so this lets that one resume first. */
void stop_yield_to_main_thread(uint64_t mask);

/* Before a job that has a requester. */
void stop_requester_arrives(void);
/* What a requester does while it waits: sleeps until *word != expected, and serves
 * parking_run_on(). The job may need a lock whose holder the program has suspended, and will resume
 * only once this thread has taken a signal too. So between stops it leaves for a signal that `mask`
 * lets in, and returns false. Later stops then treat it as any other thread. */
bool stop_requester_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t mask);
/* Call after changing the word that a requester waits on. */
void stop_requester_wake(void);

/* The rest is for scan/threads/stop.c. */

struct parked {
    struct stopped_thread thread;
    struct parked *next; /* parked earlier */
    _Atomic bool released;
};

void parking_open(void);
/* False if it has left. */
bool parking_hold_requester(void);
/* Closes the list and lets everyone on it go, and the requester. */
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
