/* The functions that install handlers, wait for signals or set a mask without cleaning it. */
#include "preload/wrap.h"
#include "runtime/calls/handlers.h"
#include "runtime/calls/mask.h"

#include <sys/signalfd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int install_with(__typeof__(&sigaction) next, int number, const struct sigaction *action,
                        struct sigaction *old)
{
    struct sigaction ours;
    if (action) {
        ours = *action;
        ours.sa_handler = handlers_wrap(action->sa_handler);
        *mask_word(&ours.sa_mask) &= ~MASK_STOP_BIT;
    }
    int result = next(number, action ? &ours : NULL, old);
    if (result == 0 && action)
        handlers_installed((unsigned)ours.sa_flags);
    if (result == 0 && old)
        old->sa_handler = handlers_unwrap(old->sa_handler);
    return result;
}

#define SIGACTION_WRAPPER(name) \
    WRAP_WITH(int, name, (int, const struct sigaction *, struct sigaction *), \
              install_with(NEXT(name), a, b, c))
SIGACTION_WRAPPER(sigaction)
SIGACTION_WRAPPER(__sigaction)

#define SIGNAL_WRAPPER(name) \
    WRAP_WITH(sighandler_t, name, (int, sighandler_t), \
              handlers_unwrap(NEXT(name)(a, handlers_wrap(b))))
SIGNAL_WRAPPER(signal)
SIGNAL_WRAPPER(bsd_signal)
SIGNAL_WRAPPER(ssignal)
SIGNAL_WRAPPER(sysv_signal)
SIGNAL_WRAPPER(__sysv_signal)
SIGNAL_WRAPPER(sigset)

WRAP(int, sigaltstack, (const stack_t *, stack_t *), SYS_sigaltstack)
WRAP(int, signalfd, (int, const sigset_t *, int), SYS_signalfd4)
WRAP(int, sigsuspend, (const sigset_t *), SYS_rt_sigsuspend, MASK_BYTES)
WRAP(int, __sigsuspend, (const sigset_t *), SYS_rt_sigsuspend, MASK_BYTES)

EXPORT int __sigpause(int signal_or_mask, int is_signal);
int __sigpause(int signal_or_mask, int is_signal)
{
    sigset_t mask = {{(unsigned)signal_or_mask}};
    if (is_signal && sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigdelset(&mask, signal_or_mask))
        return -1;
    return (int)CALL_LIBC(NEXT(__sigpause)(signal_or_mask, is_signal), SYS_rt_sigsuspend, &mask,
                          MASK_BYTES);
}

/* The headers give this the symbol __xpg_sigpause. */
WRAP_WITH(int, sigpause, (int), __sigpause(a, true))

/* libc goes on waiting after EINTR here. */
EXPORT int sigwait(const sigset_t *set, int *number)
{
    /* libc answers a null set with EFAULT, although its headers tell the compiler that none comes.
     */
    __asm__("" : "+r"(set));
    return NEXT(sigwait)(mask_clean(set, &(sigset_t){{0}}), number);
}

static long attempt_signal_wait(const struct system_call *call)
{
    const long *a = call->arguments;
    return NEXT(sigtimedwait)((void *)a[0], (void *)a[1], (void *)a[2]);
}

static long wait_for_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    long result =
        WRAP_MAKE(attempt_signal_wait, SYS_rt_sigtimedwait, set, info, timeout, MASK_BYTES);
    /* libc hides that raise() is made with tgkill. */
    if (result > 0 && info && info->si_code == SI_TKILL)
        info->si_code = SI_USER;
    return result;
}

WRAP_WITH(int, sigwaitinfo, (const sigset_t *, siginfo_t *), wait_for_signal(a, b, NULL))
WRAP_WITH(int, sigtimedwait, (const sigset_t *, siginfo_t *, const struct timespec *),
          wait_for_signal(a, b, c))

/* A context cannot be copied, since it points into itself and may be resumed through uc_link. */
static void clean_in_place(const ucontext_t *context)
{
    if (*mask_word(&context->uc_sigmask) & MASK_STOP_BIT)
        *mask_word(&context->uc_sigmask) &= ~MASK_STOP_BIT;
}

EXPORT int setcontext(const ucontext_t *context)
{
    clean_in_place(context);
    return NEXT(setcontext)(context);
}

EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *context)
{
    clean_in_place(context);
    __typeof__(&swapcontext) next = NEXT(swapcontext);
    TAIL_CALL return next(saved, context);
}
