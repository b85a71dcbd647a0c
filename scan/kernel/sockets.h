/* The bytes queued in the program's sockets that it may have sent itself. They are peeked at, and
 * whatever setting that needs is put back: see scan/kernel/peeking.h. */
#pragma once

#include "scan/kernel/copies.h"
#include "scan/kernel/descriptors.h"

/* In a stop, on a thread that has the program's descriptor table. */
void kernel_sockets_copy(const struct descriptors *descriptors, struct kernel_copies *copies);
