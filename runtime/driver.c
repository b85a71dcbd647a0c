#include "runtime/driver.h"

#include "base/arch.h"
#include "base/glibc.h"

#include "runtime/instance.h"

#include "scan/sandbox/sandbox.h"

#include <limits.h>
#include <string.h>

#define STACK_BYTES (256 * KIB)
/* A job can be stuck only behind a lock whose holder a signal handler has interrupted. If that is
 * the very thread that now waits, the job can stop nobody, and gets only the time to end a clone.
 */
#define EXCLUSION_PATIENCE_NS (60 * SECOND_NS)
#define HOLDER_PATIENCE_NS (50 * MS_NS)
/* A thread that a job made block its signals is given this long to get a CPU and unblock them. */
#define AFTERMATH_NS SECOND_NS

/* The gate counts the threads that exclude cycles, beside these. */
enum { RUNNING = 1 << 30, WATCHED = 1 << 29, EXCLUDERS = WATCHED - 1 };

const char driver_cancelled[] = "it was in the way of another call";
_Atomic bool driver_in_demand;

static _Atomic uint32_t gate;
static _Atomic uint64_t calm_from_ns;
static THREAD_LOCAL unsigned exclusions;

/* Belongs to whoever set RUNNING. */
static struct {
    struct job job;
    struct task task;
    struct stopped_thread requester;
    ucontext_t context;
    _Atomic bool cancellable;
    _Atomic uint32_t parties; /* the caller and the task: the last to leave opens the gate */
    _Atomic uint32_t finished;
    _Alignas(16) char stack[STACK_BYTES];
} turn;

static void change_gate(uint32_t subtracted)
{
    uint32_t old = atomic_load(&gate);
    while (!atomic_compare_exchange_weak(&gate, &old, (old - subtracted) & ~(uint32_t)WATCHED))
        continue;
    if (old & WATCHED)
        os_wake(&gate, INT_MAX);
}

/* Sleeps while any of these bits is set. */
static void await_gate(uint32_t bits, uint64_t deadline_ns)
{
    for (uint32_t seen; (seen = atomic_load(&gate)) & bits && os_now_ns() < deadline_ns;) {
        atomic_store(&driver_in_demand, true);
        if (atomic_compare_exchange_strong(&gate, &seen, seen | WATCHED))
            os_wait(&gate, seen | WATCHED, deadline_ns);
    }
}

static void leave(void)
{
    if (atomic_fetch_sub(&turn.parties, 1) == 1) {
        atomic_store(&turn.cancellable, false);
        atomic_store(&calm_from_ns, os_now_ns() + AFTERMATH_NS);
        change_gate(RUNNING);
    }
}

static void run_job(const struct stopped_thread *requester)
{
    process_begin(&instance.process, requester);
    turn.job.run(turn.job.argument);
    process_end(&instance.process);
}

static void run_in_task(void *unused)
{
    (void)unused;
    bool awaited = turn.job.waits;
    run_job(awaited ? &turn.requester : NULL);
    atomic_store(&turn.finished, true);
    if (awaited)
        stop_requester_wake();
    leave();
}

struct caller {
    uint64_t mask; /* of the signals that the program has blocked */
    bool left_early;
};

static void run_on_own_stack(void *argument)
{
    struct caller *caller = argument;
    struct world *world = &instance.process.world;
    turn.requester = (struct stopped_thread){arch_thread_pointer(), os_tid(), false, &turn.context};
    reason why = sandbox_check();
    why = why ? why : glibc_check();
    atomic_store(&world->failure, why);
    atomic_store(&turn.cancellable, turn.job.cancellable);
    atomic_store(&instance.collector.abandoned, false);
    atomic_store(&turn.finished, false);
    atomic_store(&turn.parties, 2);
    stop_requester_arrives();
    if (why || !task_start(&turn.task, TASK_NO_DESCRIPTORS, run_in_task, NULL)) {
        uint32_t keys = arch_open_protection_keys();
        run_job(&turn.requester);
        arch_restore_protection_keys(keys);
        leave();
    } else if (turn.job.waits) {
        uint64_t mask = turn.job.keeps_caller ? UINT64_MAX : caller->mask;
        caller->left_early = !stop_requester_wait(&turn.finished, false, mask);
        if (!caller->left_early)
            task_join(&turn.task);
    }
}

static bool try_to_enter(void)
{
    uint32_t open = atomic_load(&gate) & WATCHED;
    return atomic_compare_exchange_strong(&gate, &open, open | RUNNING);
}

bool driver_run(const struct job *job)
{
    if (exclusions || !instance_is_own_process())
        return false;
    for (;;) {
        if (job->queues)
            await_gate(RUNNING | EXCLUDERS, OS_NO_DEADLINE);
        atomic_store(&calm_from_ns, os_now_ns() + AFTERMATH_NS);
        /* A handler that ran between here and leave() could wait for us. */
        struct caller caller = {.mask = os_swap_signal_mask(UINT64_MAX)};
        bool entered = try_to_enter();
        if (entered) {
            int saved_errno = errno;
            turn.job = *job;
            atomic_store(&driver_in_demand, false);
            arch_call_on_stack(&turn.context, turn.stack + STACK_BYTES, run_on_own_stack, &caller);
            leave();
            stop_yield_to_main_thread(caller.mask);
            errno = saved_errno;
        }
        os_swap_signal_mask(caller.mask);
        if (caller.left_early)
            driver_await(OS_NO_DEADLINE);
        if (entered || !job->queues)
            return entered;
    }
}

bool driver_is_busy(void)
{
    return atomic_load_explicit(&gate, memory_order_relaxed) & RUNNING;
}

bool driver_was_busy_since(uint64_t time_ns)
{
    return driver_is_busy() || time_ns < atomic_load(&calm_from_ns);
}

void driver_await(uint64_t deadline_ns)
{
    await_gate(RUNNING, deadline_ns);
}

bool driver_is_excluded(void)
{
    return atomic_load(&gate) & EXCLUDERS;
}

bool driver_exclude(void)
{
    if (!instance_is_own_process())
        return false;
    exclusions++;
    bool holds_lock = lock_is_held_here();
    if ((atomic_fetch_add(&gate, 1) & RUNNING) && (holds_lock || atomic_load(&turn.cancellable)))
        world_fail(&instance.process.world, driver_cancelled);
    driver_await(os_now_ns() + (holds_lock ? HOLDER_PATIENCE_NS : EXCLUSION_PATIENCE_NS));
    if (!driver_is_busy()) {
        task_join(&turn.task);
        return true;
    }
    atomic_store(&instance.collector.abandoned, true);
    world_fail(&instance.process.world, driver_cancelled);
    return true;
}

void driver_allow(void)
{
    if (exclusions && instance_is_own_process()) {
        exclusions--;
        change_gate(1);
    }
}

void driver_after_fork(void)
{
    task_forget(&turn.task);
    atomic_store(&gate, exclusions);
}
