/* io_uring. A request in flight may hold the only pointer to a block, and cannot be listed. So a
 * cycle needs every ring to be idle, or the operator's word that the program keeps its own
 * pointers. What lies in the rings themselves is a root.
 *
 * [ring-is-idle] It has posted as many completions as it took requests, and polls for nothing. Some
 * requests complete many times, or never. Once there is a sign of those, only a ring that was never
 * used counts as idle. */
#pragma once

#include "scan/kernel/copies.h"
#include "scan/memory/mappings.h"

/* rings=trust, before the first cycle. It covers kernel AIO that we cannot follow, too. */
void rings_trust(void);

/* In a stop, in this order. The path is that of a ring's fdinfo. */
void rings_begin(void);
void rings_examine(const char *path, struct kernel_copies *copies);
void rings_copy(const struct mappings *mappings, struct kernel_copies *copies);

/* The kernel may be at work for the program. With a reason, on requests that we do not know. */
void rings_set_busy(struct kernel_copies *copies, reason why);

/* As of the latest stop. A clone can make a direct read land in its copy of the page, and write
 * tracking misses what the kernel stores in a registered buffer. */
bool rings_are_busy(void);
bool rings_have_buffers(void);
