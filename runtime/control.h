/* Doing what the command asks of a running process: a cycle, or a change of an option. */
#pragma once

#include "base/world.h"
#include "format/channel_protocol.h"

/* Before the job has its turn, which cycles could keep from it: after mode=off, none begins. */
void control_prepare(enum channel_request request, uint64_t value);

/* In a job of the driver's. Returns NULL, or why it was refused. */
reason control_carry_out(enum channel_request request, uint64_t value);
