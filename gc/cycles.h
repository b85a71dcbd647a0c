/* When cycles run in a program for libgc, and what the program hears of them. */
#pragma once

#include "gc/interface.h"

void cycles_start(struct collector *collector);
/* Once the runtime has started: sets when the first is due. */
void cycles_begin(void);

/* Whether the program's limit on the heap leaves room for this much more. */
bool cycles_leave_room(size_t bytes);

/* A whole cycle, unless collection is disabled. */
void cycles_collect(void);

/* At the end of a call that may collect, past its safepoint: runs the finalizers that are due, or
 * tells the program of them. */
void cycles_deliver(void);
