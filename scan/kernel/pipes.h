/* The bytes in the pipes and FIFOs that the program can read. tee(2) copies them into a pipe of
 * ours, and leaves the original as it was. */
#pragma once

#include "scan/kernel/copies.h"
#include "scan/kernel/descriptors.h"

/* In a stop, on a thread that has the program's descriptor table. A pipe that cannot be copied is
 * a failure only if the program may have written to it. */
void kernel_pipes_copy(struct descriptors *descriptors, struct kernel_copies *copies);
