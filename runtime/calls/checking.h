/* What the program's system calls mean to a check: an exec takes the leaks with it and may drop the
 * check from the environment, and a wait learns how a child ended. */
#pragma once

#include "runtime/calls/effects.h"

#include <sys/syscall.h>

long checking_execute(struct system_call *call, attempt_fn *attempt, bool from_libc);
long checking_wait(struct system_call *call, attempt_fn *attempt, bool from_libc);

/* effects_make(), after the check's part. A wrapper knows its number, and so pays for no test. */
static inline long checking_make(struct system_call *call, attempt_fn *attempt, bool from_libc)
{
    if (call->number == SYS_execve || call->number == SYS_execveat)
        return checking_execute(call, attempt, from_libc);
    if (call->number == SYS_wait4 || call->number == SYS_waitid)
        return checking_wait(call, attempt, from_libc);
    return effects_make(call, attempt, from_libc);
}
