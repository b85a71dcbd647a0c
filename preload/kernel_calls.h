/* The calls that hand the kernel a pointer, a ring or a seccomp filter. We define libc's functions
 * for them, and syscall() passes them here. */
#pragma once

#include <stdbool.h>

bool kernel_calls_watches(long number);

/* Makes a watched call and takes note of it. Returns and sets errno as syscall() does. */
long kernel_calls_make(long number, const long arguments[6]);
