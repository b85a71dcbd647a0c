/* What a thread registers with the kernel for its own use, such as an alternate stack. It need keep
 * no pointer to that, so we keep one in its thread-local storage, which is a root while it lives.
 */
#pragma once

#include <stdbool.h>

bool registrations_watches(long number);

/* Makes such a call, with the result of syscall(). */
long registrations_make(long number, const long arguments[6]);
