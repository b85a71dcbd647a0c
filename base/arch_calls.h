/* System calls as a signal handler finds them in its context, and the few routines that must be
 * assembly for a call to go on after a stop. Each arch_calls_*.c implements it for one CPU. */
#pragma once

#include "base/bits.h"

#include <stdatomic.h>
#include <ucontext.h>

struct system_call {
    long number;
    long arguments[6];
};

/* Before the first stop: learns how this kernel leaves a call in a context. */
void arch_calls_start(void);

/* Whether a system call has just returned in this context, and with what. */
bool arch_call_returned(const ucontext_t *context, long *result);

/* Whether the context is about to make a system call, as after the kernel has set one back. */
bool arch_call_is_next(const ucontext_t *context, struct system_call *call);

/* Either of those: the thread was waiting in the kernel. */
static inline bool arch_call_is_under_way(const ucontext_t *context)
{
    return arch_call_returned(context, &(long){0}) ||
           arch_call_is_next(context, &(struct system_call){0});
}

/* Makes that call return the result without running. */
void arch_call_skip(ucontext_t *context, long result);

/* Makes the call if bit 0 of *guard is set, and otherwise returns -EINTR. */
long arch_call_guarded(const _Atomic uint32_t *guard, const struct system_call *call);

/* For a handler that clears the guard: if the context is past the test but not past the call, the
 * call returns -EINTR all the same. */
void arch_call_recheck_guard(ucontext_t *context);

/* Where a call with three arguments has just returned: has finish() supply another result once
 * the handler is over. False on a CPU where the result has replaced an argument. */
typedef long arch_finish_fn(long first, long second, long third, long note);
bool arch_call_divert(ucontext_t *context, arch_finish_fn *finish, long note);

/* Where a call has just failed with EINTR: keeps arch_call_returned() from saying so again, on the
 * CPUs that can divert. */
void arch_call_settle(ucontext_t *context);

/* Entry points for signal handlers. Each asks arch_signal_entered() for the real handler and jumps
 * there, leaving no frame. The context is NULL unless it is the kernel that made the call. */
enum { ARCH_SIGNAL_ENTRIES = 256, ARCH_SIGNAL_ENTRY_BYTES = 16 };
typedef uintptr_t arch_signal_entered_fn(int signal, ucontext_t *context, unsigned entry);
extern const char arch_signal_entries[ARCH_SIGNAL_ENTRIES][ARCH_SIGNAL_ENTRY_BYTES];
extern arch_signal_entered_fn *_Atomic arch_signal_entered;
