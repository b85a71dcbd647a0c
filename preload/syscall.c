/* syscall(), which needs all that the wrappers of the single functions do. */
#include "base/os.h"
#include "preload/wrap.h"
#include "scan/threads/sharers.h"

#include <linux/futex.h>
#include <unistd.h>

static long pass_on(const struct system_call *call)
{
    const long *a = call->arguments;
    return NEXT(syscall)(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static NOINLINE long dispatch(long number, long a, long b, long c, long d, long e, long f)
{
    return checking_make(&(struct system_call){number, {a, b, c, d, e, f}}, pass_on, false);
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
        /* The words of a struct clone_args. */
        enum { FLAGS = 0, STACK = 5, LEAST_WORDS = 8 };
        if ((size_t)b < LEAST_WORDS * sizeof flags || !os_is_readable((uintptr_t)a))
            return false;
        flags = ((const uint64_t *)a)[FLAGS];
        stack = ((const uint64_t *)a)[STACK];
    }
    enum clone_kind kind = effects_before_clone(flags);
    if (kind == CLONE_IS_SHARER)
        WITHOUT_CYCLES(sharers_add(0));
    return kind == CLONE_IS_FORK && !stack;
}

/* In both calling conventions, integers reach a variadic function just as they reach this one. */
EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_futex: /* by far the most frequent */
        /* The kernel itself restarts a wait without a timeout. */
        if (((int)b & FUTEX_CMD_MASK) == FUTEX_WAKE || !d)
            break;
        return dispatch(number, a, b, c, d, e, f);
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
