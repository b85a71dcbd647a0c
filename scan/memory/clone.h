/* The copy-on-write clone: a child with no exit signal, so that wait() and SIGCHLD know nothing of
 * it. A task makes it, so it has none of the program's descriptors, and it dies with that task.
 *
 * MADV_DONTFORK and MADV_WIPEONFORK memory is missing from it. Only a walk of the page tables shows
 * which that is, so the clone looks, and gives up if it lacks anything that the stop did not read.
 */
#pragma once

#include "scan/memory/memory.h"

bool clone_start(struct memory *memory, void (*body)(void *), void *argument);
bool clone_await(struct memory *memory);
