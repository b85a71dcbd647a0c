/* The snapshot that is being written for the command under a check. There is one at a time, in a
 * job of the driver's. The command is told why, if it cannot be written. */
#pragma once

#include "format/snapshot_encoder.h"
#include "inspect/check_events.h"

/* Fills in the file's name. NULL on failure. */
struct snapshot_encoder *check_file_begin(char name[CHECK_FILE_NAME_BYTES]);
int check_file_descriptor(void);

/* Adds the modules, and sends the event unless that is 0. Returns whether the file is whole. */
bool check_file_end(enum channel_event_kind event, const char *name);
