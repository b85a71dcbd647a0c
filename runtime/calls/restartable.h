/* The system calls that SA_RESTART restarts, and that a signal without it makes fail with EINTR. */
#pragma once

#include "base/arch_calls.h"

/* Whether the call is one of them and may sleep, so that its caller must expect EINTR. A context
 * cannot prove that its call was set back rather than about to begin. Safe in a handler. */
bool restartable_waits(const struct system_call *call);
