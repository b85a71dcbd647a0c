/* Noting the pointers that the program hands to the kernel, and need keep no copy of. */
#pragma once

#include "runtime/calls/effects.h"
#include "scan/kernel/handed.h"

/* A bad pointer must give the program EFAULT, not a crash. */
bool handing_may_read(const void *start, size_t bytes);

/* These make the call. */
long handing_change_epoll(const struct system_call *call, attempt_fn *attempt);
long handing_submit(const struct system_call *call, attempt_fn *attempt);
long handing_change_stack(const struct system_call *call, attempt_fn *attempt);

void handing_note_mapping(int flags, int fd);
/* The event is NULL for a timer that is gone. */
void handing_note_timer(uintptr_t timer, const struct sigevent *event);
void handing_note_signal(enum handed_kind kind, int signal, union sigval value);

/* After any other call, most of which hand over nothing. Returns the result. */
long handing_note_result(const struct system_call *call, long result);
