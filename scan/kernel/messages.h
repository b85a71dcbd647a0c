/* The messages in the System V queues that the program has sent to. MSG_COPY reads one and leaves
 * the queue as it was. */
#pragma once

#include "scan/kernel/copies.h"

/* Before each send. Safe in a signal handler. */
void kernel_messages_add_queue(int queue);

/* In a stop. */
void kernel_messages_copy(struct kernel_copies *copies);
