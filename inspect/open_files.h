/* The descriptors that the process has opened and not closed, for a check that asks.
 *
 * Closing is not watched. What was noted under a number holds only while that still names the same
 * file, so a descriptor from a call that nobody reports has no stack, and not another's. */
#pragma once

#include "format/snapshot_encoder.h"

/* At the start and in the child of a fork: what is open now is someone else's to close. */
void open_files_inherit(void);

/* The calling thread has just been given this descriptor. Keeps errno. */
void open_files_note(int fd);

/* In a job of the driver's: those of that thread, but for the standard three. */
void open_files_describe(struct snapshot_encoder *encoder, int snapshot_fd, int tid);
