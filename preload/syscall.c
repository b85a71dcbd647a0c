/* syscall(), which needs all that the wrappers of the single functions do. */
#include "base/os.h"
#include "preload/kernel_calls.h"
#include "preload/process.h"
#include "preload/protection.h"
#include "preload/registrations.h"
#include "runtime/calls/call.h"
#include "runtime/calls/handlers.h"
#include "runtime/calls/mask.h"
#include "scan/kernel/messages.h"
#include "scan/threads/sharers.h"

#include <linux/futex.h>
#include <linux/sched.h>
#include <unistd.h>

static long pass_on(const struct system_call *call)
{
    const long *a = call->arguments;
    return NEXT(syscall)(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long pass_on_watched(const struct system_call *call)
{
    return call_to_libc(CALL_WATCHED(false, call_from_libc(pass_on(call)), *call));
}

static void clean_argument(long *argument, sigset_t *copy)
{
    *argument = (long)mask_clean((const sigset_t *)*argument, copy);
}

static NOINLINE long wait_with_mask(struct system_call call, int position, bool is_reference)
{
    sigset_t cleaned;
    struct mask_reference reference;
    long *own = &call.arguments[position];
    if (is_reference) {
        reference = *(const struct mask_reference *)*own;
        reference.set = mask_clean(reference.set, &cleaned);
        *own = (long)&reference;
    } else {
        clean_argument(own, &cleaned);
    }
    return pass_on_watched(&call);
}

static NOINLINE long pass_on_cleaned(struct system_call call)
{
    sigset_t cleaned;
    clean_argument(&call.arguments[1], &cleaned);
    return pass_on(&call);
}

static NOINLINE long install_action(struct system_call call)
{
    const struct arch_sigaction *action = (const void *)call.arguments[1];
    struct arch_sigaction *old = (void *)call.arguments[2], ours;
    if (action) {
        ours = *action;
        ours.handler = (void *)handlers_wrap((void *)action->handler);
        ours.mask &= ~MASK_STOP_BIT;
        call.arguments[1] = (long)&ours;
    }
    long result = pass_on(&call);
    if (result == 0 && old)
        old->handler = (void *)handlers_unwrap((void *)old->handler);
    return result;
}

/* Whatever the program puts in the stop signal's place must be gone before the next stop. */
static long replace_stop_handler(const struct system_call *call)
{
    long result = pass_on(call);
    if (runtime_is_own_process())
        stop_install_handler();
    return result;
}

static NOINLINE long execute(const struct system_call *call, long path)
{
    struct arch_sigaction saved;
    process_before_exec((const char *)path, &saved);
    long result = pass_on(call);
    process_after_exec(&saved);
    return result;
}

static bool changes_privileges(long number)
{
    static const short numbers[] = {
        SYS_setuid,    SYS_setgid,   SYS_setreuid, SYS_setregid,   SYS_setresuid,
        SYS_setresgid, SYS_setfsuid, SYS_setfsgid, SYS_setgroups,  SYS_capset,
        SYS_chroot,    SYS_unshare,  SYS_setns,    SYS_pivot_root, SYS_landlock_restrict_self};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static NOINLINE long dispatch(long number, long a, long b, long c, long d, long e, long f)
{
    struct system_call call = {number, {a, b, c, d, e, f}};
    protection_note_call(number, call.arguments);
    switch (number) {
    case SYS_rt_sigprocmask:
        /* With any other operation, it is a common way to ask whether an address is readable. */
        if ((int)a != SIG_BLOCK && (int)a != SIG_SETMASK)
            return pass_on(&call);
        return pass_on_cleaned(call);
#ifdef SYS_signalfd
    case SYS_signalfd:
#endif
    case SYS_signalfd4:
        return pass_on_cleaned(call);
    case SYS_rt_sigaction:
        if ((int)a == STOP_SIGNAL && b)
            return WITHOUT_CYCLES(replace_stop_handler(&call));
        return install_action(call);
    case SYS_execve:
    case SYS_execveat:
        return execute(&call, number == SYS_execve ? a : b);
    case SYS_wait4:
    case SYS_waitid:
        process_before_wait((int)(number == SYS_wait4 ? c : d));
        return pass_on(&call);
    case SYS_unshare:
        process_before_unshare((uint64_t)a);
        break;
    case SYS_close_range:
        process_before_unshare(c & CLOSE_RANGE_UNSHARE ? CLONE_FILES : 0);
        break;
    case SYS_msgsnd:
        kernel_messages_add_queue((int)a);
        break;
    default:
        break;
    }
    if (kernel_calls_watches(number))
        return kernel_calls_make(number, call.arguments);
    if (registrations_watches(number))
        return registrations_make(number, call.arguments);
    if (changes_privileges(number))
        return WITHOUT_CYCLES(pass_on(&call));
    bool is_reference;
    int position = call_mask_position(number, &is_reference);
    if (position >= 0 && call.arguments[position])
        return wait_with_mask(call, position, is_reference);
    return pass_on_watched(&call);
}

/* The kernel itself restarts a wait without a timeout. */
static NOINLINE long wait_on_futex(long a, long b, long c, long d, long e, long f)
{
    return pass_on_watched(&(struct system_call){SYS_futex, {a, b, c, d, e, f}});
}

static NOINLINE long fork_bare(long number, long a, long b, long c, long d, long e, long f)
{
    bool prepared = runtime_before_bare_fork();
    long child = NEXT(syscall)(number, a, b, c, d, e, f);
    runtime_after_bare_fork(prepared, child == 0);
    return child;
}

/* Whether the clone is a fork that comes back here. A size that is too small is how programs ask
 * whether clone3 exists. */
static NOINLINE bool prepare_clone(long number, long a, long b)
{
    uint64_t flags = (uint64_t)a, stack = (uint64_t)b;
    if (number == SYS_clone3) {
        if ((size_t)b < CLONE_ARGS_SIZE_VER0 || !os_is_readable((uintptr_t)a))
            return false;
        flags = ((const struct clone_args *)a)->flags;
        stack = ((const struct clone_args *)a)->stack;
    }
    if (flags & CLONE_THREAD)
        process_before_unshare(~flags & CLONE_FILES);
    if (process_clone_shares(flags))
        WITHOUT_CYCLES(sharers_add(0));
    return process_clone_forks(flags) && !stack;
}

/* In both calling conventions, integers reach a variadic function just as they reach this one. */
EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_futex: /* by far the most frequent */
        if (((int)b & FUTEX_CMD_MASK) == FUTEX_WAKE || !d)
            break;
        return wait_on_futex(a, b, c, d, e, f);
    case SYS_clone:
    case SYS_clone3:
        if (prepare_clone(number, a, b))
            return fork_bare(number, a, b, c, d, e, f);
        break;
#ifdef SYS_fork
    case SYS_fork:
        return fork_bare(number, a, b, c, d, e, f);
    case SYS_vfork:
#endif
    case SYS_rt_sigreturn:
        break;
    default:
        return dispatch(number, a, b, c, d, e, f);
    }
    /* A tail call, since some come back on another stack, or twice on this one. */
    __typeof__(&wrap_syscall) next = (void *)NEXT(syscall);
    TAIL_CALL return next(number, a, b, c, d, e, f);
}
