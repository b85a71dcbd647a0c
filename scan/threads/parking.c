#include "scan/threads/parking.h"

#include "base/arch.h"
#include "base/os.h"
#include "base/own.h"
#include "scan/threads/alternate_stacks.h"

#include <limits.h>
#include <linux/futex.h>

#define CLOSED ((struct parked *)1)
#define CALL_STACK_BYTES (256 * KIB)
#define STOP_SIGNAL_BIT ((uint64_t)1 << (STOP_SIGNAL - 1))
#define REQUESTER_PATIENCE_NS (20 * MS_NS)

/* A call wakes only the runners: the threads that are usually asked to make it. */
enum { WAKE_ALL = 1, WAKE_RUNNERS = 2 };

typedef void handler_fn(int, siginfo_t *, void *);

static handler_fn *_Atomic glibc_handler;
static struct stop_hooks hooks;

static struct parked *_Atomic latest = CLOSED;
static _Atomic uint32_t arrived, awaited, installations;
static _Atomic bool main_is_parked;
static _Atomic uint32_t news; /* changes whenever a waiting thread has something to look at */

/* A stop holds the requester in place of signalling it, unless it has left. */
enum requester_state { REQUESTER_WAITS, REQUESTER_HELD, REQUESTER_LEFT };
static _Atomic(enum requester_state) requester;

/* What parking_run_on() asks of a stopped thread. */
static struct {
    _Atomic uint32_t tid; /* who is to run it, and 0 once it has; releases the rest */
    void (*body)(void *);
    void *argument;
    char *stack;
} call;

void stop_set_hooks(const struct stop_hooks *new_hooks)
{
    hooks = *new_hooks;
}

static void announce(unsigned audience)
{
    atomic_fetch_add(&news, 1);
    os_call(SYS_futex, &news, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, audience);
}

static void wait_for_news(uint32_t seen, int tid, bool is_runner, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / SECOND_NS), (long)(deadline_ns % SECOND_NS)};
    static ucontext_t unused;
    if (atomic_load(&call.tid) == (uint32_t)tid) {
        arch_call_on_stack(&unused, call.stack + CALL_STACK_BYTES, call.body, call.argument);
        atomic_store(&call.tid, 0);
        os_wake(&call.tid, 1);
    }
    os_call(SYS_futex, &news, FUTEX_WAIT_BITSET_PRIVATE, seen,
            deadline_ns == OS_NO_DEADLINE ? NULL : &deadline, NULL,
            is_runner ? WAKE_ALL | WAKE_RUNNERS : WAKE_ALL);
}

/* Whether a signal of the program's is pending that this mask would let in. */
static bool is_awaited(uint64_t mask)
{
    uint64_t pending = 0;
    os_call(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & ~mask & ~STOP_SIGNAL_BIT;
}

void stop_yield_to_main_thread(uint64_t mask)
{
    enum { MOST_NAPS = 200 };
    for (int naps = 0; naps < MOST_NAPS && atomic_load(&main_is_parked) && is_awaited(mask); naps++)
        os_sleep(100 * US_NS);
}

static void park(const ucontext_t *context)
{
    struct parked self = {
        .thread = {arch_thread_pointer(), os_tid(), true, context},
        .next = atomic_load(&latest),
    };
    do {
        if (self.next == CLOSED)
            return;
    } while (!atomic_compare_exchange_weak(&latest, &self.next, &self));
    if (atomic_fetch_add(&arrived, 1) + 1 >= atomic_load(&awaited))
        os_wake(&arrived, 1);
    for (uint32_t seen; seen = atomic_load(&news), !atomic_load(&self.released);)
        wait_for_news(seen, self.thread.tid, !self.next, OS_NO_DEADLINE);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TKILL) {
        handler_fn *theirs = atomic_load(&glibc_handler);
        if (theirs)
            theirs(number, info, context);
        return;
    }
    bool is_main = os_tid() == os_pid();
    if (is_main)
        atomic_store(&main_is_parked, true);
    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == (void *)&latest)
        park(context);
    else if (hooks.knocked)
        hooks.knocked(info, context);
    if (hooks.interrupted)
        hooks.interrupted(context);
    if (is_main)
        atomic_store(&main_is_parked, false);
    else
        stop_yield_to_main_thread(((const ucontext_t *)context)->uc_sigmask.__val[0]);
}

static long swap_action(const struct arch_sigaction *new, struct arch_sigaction *old)
{
    return os_call(SYS_rt_sigaction, STOP_SIGNAL, new, old, sizeof new->mask);
}

static void adopt(const struct arch_sigaction *old)
{
    if (old->handler != on_signal && (old->flags & SA_SIGINFO) && (uintptr_t)old->handler > 1)
        atomic_store(&glibc_handler, old->handler);
}

bool stop_install_handler(void)
{
    struct arch_sigaction old = {0};
    struct arch_sigaction ours = {
        .handler = on_signal,
        .flags = SA_SIGINFO | SA_RESTART | (alternate_stacks_are_used() ? SA_ONSTACK : 0),
        .mask = UINT64_MAX,
    };
    arch_set_restorer(&ours);
    /* Looks first, so that glibc's handler is known before any of its signals reaches ours. */
    if (swap_action(NULL, &old) != 0)
        return false;
    if (old.handler == on_signal && !((old.flags ^ ours.flags) & SA_ONSTACK))
        return true;
    adopt(&old);
    if (swap_action(&ours, &old) != 0)
        return false;
    adopt(&old);
    atomic_fetch_add(&installations, 1);
    return true;
}

uint32_t parking_installations(void)
{
    return atomic_load(&installations);
}

void parking_cancel_summons(void)
{
    struct arch_sigaction ignore = {.handler = (handler_fn *)(void (*)(void))SIG_IGN}, old = {0};
    if (swap_action(&ignore, &old) == 0) {
        adopt(&old);
        stop_install_handler();
    }
}

long parking_summon(int tid)
{
    siginfo_t info = {.si_signo = STOP_SIGNAL, .si_code = SI_QUEUE};
    info.si_pid = os_pid();
    info.si_value.sival_ptr = (void *)&latest;
    return os_call(SYS_rt_tgsigqueueinfo, info.si_pid, tid, STOP_SIGNAL, &info);
}

static bool change_requester(enum requester_state from, enum requester_state to)
{
    return atomic_compare_exchange_strong(&requester, &from, to);
}

void parking_open(void)
{
    atomic_store(&awaited, UINT32_MAX);
    atomic_store(&arrived, 0);
    atomic_store(&latest, NULL);
}

void parking_release(void)
{
    change_requester(REQUESTER_HELD, REQUESTER_WAITS);
    struct parked *parked = atomic_exchange(&latest, CLOSED), *next;
    if (!parked)
        return;
    for (; parked; parked = next) {
        next = parked->next;
        atomic_store(&parked->released, true);
    }
    announce(WAKE_ALL);
}

const struct parked *parking_latest(void)
{
    return atomic_load(&latest);
}

void parking_await(uint32_t count, uint64_t deadline_ns)
{
    atomic_store(&awaited, count);
    uint32_t seen = atomic_load(&arrived);
    if (seen < count)
        os_wait(&arrived, seen, deadline_ns);
}

bool parking_run_on(int tid, bool is_runner, void (*body)(void *), void *argument)
{
    if (!call.stack && !(call.stack = own_map(CALL_STACK_BYTES)))
        return false;
    call.body = body;
    call.argument = argument;
    atomic_store(&call.tid, (uint32_t)tid);
    announce(is_runner ? WAKE_RUNNERS : WAKE_ALL);
    while (atomic_load(&call.tid))
        os_wait(&call.tid, (uint32_t)tid, OS_NO_DEADLINE);
    return true;
}

void stop_requester_arrives(void)
{
    atomic_store(&requester, REQUESTER_WAITS);
}

bool parking_hold_requester(void)
{
    return change_requester(REQUESTER_WAITS, REQUESTER_HELD);
}

bool stop_requester_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t mask)
{
    int tid = os_tid();
    uint64_t look_ns = os_now_ns() + REQUESTER_PATIENCE_NS;
    for (uint32_t seen; seen = atomic_load(&news), atomic_load(word) == expected;) {
        if (os_now_ns() >= look_ns) {
            if (!(mask & STOP_SIGNAL_BIT) && is_awaited(mask) &&
                change_requester(REQUESTER_WAITS, REQUESTER_LEFT))
                return false;
            look_ns = os_now_ns() + REQUESTER_PATIENCE_NS;
        }
        wait_for_news(seen, tid, true, look_ns);
    }
    return true;
}

void stop_requester_wake(void)
{
    announce(WAKE_RUNNERS);
}
