/* Going on with a call that moves data, or makes a connection, after a stop has cut it short. */
#pragma once

#include "runtime/calls/call.h"

/* Whether a result above zero is less than a call that blocks would have waited for. */
bool transfer_fell_short(const struct call *call, long result);

/* Takes what the call returned, and returns what it would have without the stop. */
long transfer_resume(const struct call *call, long result);
