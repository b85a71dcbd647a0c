/* Stopping the program's threads: listing and summoning them until a whole listing shows none that
 * is still running. One stop runs at a time. */
#pragma once

#include "base/world.h"
#include "scan/threads/parking.h"

/* Stops every thread but the tasks and the requester, which may be NULL. The requester is the
 * caller, or waits for it with every signal blocked. Where this fails, no thread stays stopped. */
reason stop_world(struct stopped_world *world, const struct stopped_thread *requester);
void stop_resume(struct stopped_world *world);
