/* The functions that install handlers, wait for signals or set a mask without cleaning it. */
#include "runtime/calls/call.h"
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
    if (result == 0 && old)
        old->sa_handler = handlers_unwrap(old->sa_handler);
    return result;
}

#define SIGACTION_WRAPPER(name) \
    EXPORT int name(int number, const struct sigaction *action, struct sigaction *old); \
    int name(int number, const struct sigaction *action, struct sigaction *old) \
    { \
        return install_with(NEXT(name), number, action, old); \
    }
SIGACTION_WRAPPER(sigaction)
SIGACTION_WRAPPER(__sigaction)

#define SIGNAL_WRAPPER(name) \
    EXPORT sighandler_t name(int number, sighandler_t handler); \
    sighandler_t name(int number, sighandler_t handler) \
    { \
        return handlers_unwrap(NEXT(name)(number, handlers_wrap(handler))); \
    }
SIGNAL_WRAPPER(signal)
SIGNAL_WRAPPER(bsd_signal)
SIGNAL_WRAPPER(ssignal)
SIGNAL_WRAPPER(sysv_signal)
SIGNAL_WRAPPER(__sysv_signal)
SIGNAL_WRAPPER(sigset)

#define SIGSUSPEND_WRAPPER(name) \
    EXPORT int name(const sigset_t *mask); \
    int name(const sigset_t *mask) \
    { \
        sigset_t cleaned; \
        mask = mask_clean(opaque(mask), &cleaned); \
        return (int)CALL_LIBC(NEXT(name)(mask), SYS_rt_sigsuspend, mask, sizeof(uint64_t)); \
    }

/* libc answers a null set with EFAULT, although its headers tell the compiler that none comes. */
static const sigset_t *opaque(const sigset_t *set)
{
    __asm__("" : "+r"(set));
    return set;
}

SIGSUSPEND_WRAPPER(sigsuspend)
SIGSUSPEND_WRAPPER(__sigsuspend)

EXPORT int __sigpause(int signal_or_mask, int is_signal);
int __sigpause(int signal_or_mask, int is_signal)
{
    sigset_t mask = {{(unsigned)signal_or_mask}};
    if (is_signal && sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigdelset(&mask, signal_or_mask))
        return -1;
    return (int)CALL_LIBC(NEXT(__sigpause)(signal_or_mask, is_signal), SYS_rt_sigsuspend, &mask,
                          sizeof(uint64_t));
}

/* The headers give this the symbol __xpg_sigpause. */
EXPORT int sigpause(int number)
{
    return __sigpause(number, true);
}

/* libc goes on waiting after EINTR here. */
EXPORT int sigwait(const sigset_t *set, int *number)
{
    sigset_t cleaned;
    return NEXT(sigwait)(mask_clean(opaque(set), &cleaned), number);
}

/* libc hides that raise() is made with tgkill. */
static int report_as_libc(long result, siginfo_t *info)
{
    if (result > 0 && info && info->si_code == SI_TKILL)
        info->si_code = SI_USER;
    return (int)result;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    sigset_t cleaned;
    set = mask_clean(opaque(set), &cleaned);
    long result = CALL_LIBC(NEXT(sigwaitinfo)(set, info), SYS_rt_sigtimedwait, set, info, NULL,
                            sizeof(uint64_t));
    return report_as_libc(result, info);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    sigset_t cleaned;
    set = mask_clean(opaque(set), &cleaned);
    long result = CALL_LIBC(NEXT(sigtimedwait)(set, info, timeout), SYS_rt_sigtimedwait, set, info,
                            timeout, sizeof(uint64_t));
    return report_as_libc(result, info);
}

EXPORT int signalfd(int fd, const sigset_t *set, int flags)
{
    sigset_t cleaned;
    return NEXT(signalfd)(fd, mask_clean(opaque(set), &cleaned), flags);
}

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
