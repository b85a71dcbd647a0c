/* The roots, less the leftover words that would hide a leak from a report. Not for a cycle.
 *
 * The frames of a call into libc lie over earlier, dead ones, and overwrite only part of them. So
 * the thread that exits or asks is taken as it was when the program made that call. Under the
 * check, so is a thread that waits in a system call, except for what libc has in preserved
 * registers and what it has allocated during that same call. The check also
 * doubts the words of inspect/buffers.h. */
#pragma once

#include "inspect/subject.h"

/* In a stop with a requester: hands them to the marker. */
void live_roots_mark(const struct subject *subject, struct pointer_finder *finder);
