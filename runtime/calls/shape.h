/* The one table of the system calls that can wait: where each has its timeout, its signal mask and
 * its data. A call without a row has none of these. Safe in a handler. */
#pragma once

#include "base/arch_calls.h"

enum timing {
    UNTIMED, /* or timed by a deadline, which needs no correction */
    MILLISECONDS,
    TIMESPEC,
    TIMEVAL,
    BY_DESCRIPTOR, /* a transfer */
};

/* How a transfer names its data. */
enum form { NOTHING, BUFFER, VECTOR, MESSAGE, MESSAGES, RANDOM, SENT_FILE, SPLICED };

/* Positions count arguments from 1, so that 0 is none. */
struct shape {
    uint8_t timing, form;
    uint8_t direction; /* POLLIN or POLLOUT */
    uint8_t flags;     /* the MSG_ ones */
    uint8_t timeout;
    uint8_t remainder; /* where the kernel writes the time that was left */
    uint8_t mask;      /* the signals that it blocks or awaits */
    bool mask_is_reference : 1;
    bool is_uncancellable : 1; /* libc's function for it is no cancellation point */
};

struct shape shape_of(const struct system_call *call);

/* Whether SA_RESTART restarts the call and it may sleep, so that its caller must expect EINTR from
 * a signal without. A context cannot prove that its call was set back rather than about to begin.
 */
bool shape_sleeps_restartably(const struct system_call *call);

static inline long shape_argument(const struct system_call *call, unsigned position)
{
    return position ? call->arguments[position - 1] : 0;
}
