/* The command's end of asking a live process, as format/channel_protocol.h lays it down. */
#pragma once

#include "format/channel_protocol.h"
#include "report/snapshot/snapshot.h"

/* Dies, saying why, unless the process sends a whole snapshot. */
void live_ask(pid_t pid, enum channel_request request, struct snapshot *snapshot);
