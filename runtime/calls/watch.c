#include "runtime/calls/watch.h"

#include "base/arch.h"
#include "base/elf.h"
#include "base/os.h"
#include "runtime/calls/call.h"
#include "runtime/calls/descriptor.h"
#include "runtime/calls/handlers.h"
#include "runtime/calls/mask.h"
#include "runtime/calls/shape.h"
#include "runtime/driver.h"
#include "runtime/next.h"
#include "scan/unwind/cursor.h"

THREAD_LOCAL struct watch watch;

static void set_bits(uint32_t bits)
{
    atomic_fetch_or_explicit(&watch.state, bits, memory_order_relaxed);
}

bool watch_take_cut(void)
{
    const uint32_t both = WATCH_OPEN | WATCH_CUT_AGAIN;
    uint32_t state =
        atomic_fetch_and_explicit(&watch.state, ~WATCH_CUT_AGAIN, memory_order_relaxed);
    return (state & both) == both;
}

/* The kernel drops an ignored signal only if its addressee does not block it, and a cycle makes
 * threads block every signal. It then wakes another thread, whose call ends with no handler run. */
void watch_note_stray_interruption(void)
{
    uint32_t state = watch_state();
    /* A handler that runs while we ask changes the state, and then the interruption stands. */
    if ((state & (WATCH_OPEN | WATCH_CUT_AGAIN | WATCH_DOUBTFUL)) == WATCH_OPEN &&
        driver_was_busy_since(os_now_ns()) && handlers_are_all_wrapped())
        atomic_compare_exchange_strong_explicit(&watch.state, &state,
                                                state | WATCH_CUT | WATCH_CUT_AGAIN,
                                                memory_order_relaxed, memory_order_relaxed);
}

static bool restarts_calls(int signal)
{
    struct arch_sigaction action = {.flags = SA_RESTART};
    os_call(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action.flags & SA_RESTART;
}

bool watch_reopen_if_restarting(void)
{
    uint32_t state = watch_state();
    return restarts_calls((int)(state >> WATCH_SIGNAL_SHIFT)) &&
           atomic_compare_exchange_strong_explicit(&watch.state, &state, WATCH_OPEN | WATCH_CUT,
                                                   memory_order_relaxed, memory_order_relaxed);
}

static uintptr_t identity_of(const ucontext_t *context)
{
    return arch_context_pc(context) ^ arch_context_sp(context) << 16;
}

/* The kernel has put back the mask from before the call, which would let in what the call holds
 * off. */
static void keep_waiting_mask(ucontext_t *context)
{
    uint64_t *mask = mask_word(&context->uc_sigmask);
    uint64_t added = atomic_load_explicit(&watch.waiting_mask, memory_order_relaxed) & ~*mask;
    atomic_fetch_or_explicit(&watch.added_mask, added, memory_order_relaxed);
    *mask |= added;
}

static long finish_inside_libc(long fd, long buffer, long count, long note)
{
    struct call call = {.made = {note >> 32, {fd, buffer, count}},
                        .from_libc = true,
                        .outer_state = (uint32_t)note,
                        .saved_errno = errno,
                        .began_ns = os_now_ns()};
    call.shape = shape_of(&call.made);
    return call_end(&call, -EINTR);
}

struct caller_search {
    struct range read, write, libc;
    long number; /* or -1 */
    int frames;
};

/* From glibc 2.41, up to three functions that all cancellable calls share lie in between. */
static bool find_caller(void *argument, uintptr_t pc, uintptr_t sp)
{
    (void)sp;
    struct caller_search *search = argument;
    search->number = range_holds(search->read, pc)    ? SYS_read
                     : range_holds(search->write, pc) ? SYS_write
                                                      : -1;
    return search->number < 0 && range_holds(search->libc, pc) && ++search->frames <= 3;
}

/* stdio reaches read and write without passing our wrappers. The registers no longer name the
 * call, but the function that makes it does. */
static bool divert_inside_libc(ucontext_t *context, uint32_t state)
{
    struct caller_search search = {next_find_in_libc("__read"), next_find_in_libc("__write"),
                                   .number = -1};
    struct elf_object libc;
    if (!elf_object_at(search.read.start, &libc))
        return false;
    search.libc = elf_extent(&libc, PT_LOAD);
    if (find_caller(&search, arch_context_pc(context), 0)) {
        search.frames = 0;
        unwind_walk(&(struct stopped_thread){arch_thread_pointer(), os_tid(), true, context},
                    find_caller, &search);
    }
    long number = search.number;
    if (number < 0)
        return false;
    if (!arch_call_divert(context, finish_inside_libc, number << 32 | state))
        return false;
    watch_set_state(WATCH_OPEN | WATCH_CUT);
    return true;
}

void watch_note_stop(ucontext_t *context)
{
    uint32_t state = watch_state();
    bool surely_watched = (state & (WATCH_OPEN | WATCH_DOUBTFUL)) == WATCH_OPEN;
    struct system_call next;
    if (arch_call_is_next(context, &next)) {
        /* The kernel would start a terminal's timer afresh after every stop. */
        bool is_read = next.number == SYS_read || next.number == SYS_readv;
        if (!surely_watched || !is_read || !descriptor_terminal_timeout_ns(next.arguments[0])) {
            atomic_store_explicit(&watch.set_back, identity_of(context), memory_order_relaxed);
            return;
        }
        arch_call_skip(context, -EINTR);
    }

    long result;
    if (!arch_call_returned(context, &result) || (result != -EINTR && result <= 0))
        return;
    if (result == -EINTR && !surely_watched && divert_inside_libc(context, state))
        return;
    if (state & WATCH_OPEN) {
        set_bits(WATCH_CUT | WATCH_CUT_AGAIN);
        keep_waiting_mask(context);
    }
}

/* The stop signal has SA_RESTART. One without, which came while the call stood set back, would
 * find it not yet begun and leave it to sleep on. */
static void interrupt_if_set_back(int signal, ucontext_t *context)
{
    if (atomic_load_explicit(&watch.set_back, memory_order_relaxed) != identity_of(context))
        return;
    atomic_store_explicit(&watch.set_back, 0, memory_order_relaxed);
    struct system_call next;
    if (arch_call_is_next(context, &next) && !restarts_calls(signal) &&
        shape_sleeps_restartably(&next))
        arch_call_skip(context, -EINTR);
}

void watch_note_signal(int signal, ucontext_t *context)
{
    /* First, so that a stop from here on cannot take this handler's calls for the watched one. */
    uint32_t state = atomic_fetch_and_explicit(&watch.state, ~WATCH_OPEN, memory_order_relaxed);
    atomic_store_explicit(&watch.waiting_mask, 0, memory_order_relaxed);
    interrupt_if_set_back(signal, context);

    long result;
    bool returned = arch_call_returned(context, &result);
    if (returned && result == -EINTR)
        arch_call_settle(context);
    if (!(state & WATCH_OPEN))
        return;
    if (!returned && !(state & WATCH_CUT)) {
        set_bits(WATCH_OPEN | WATCH_DOUBTFUL);
        return;
    }
    watch_set_state((state & WATCH_CUT) | (uint32_t)signal << WATCH_SIGNAL_SHIFT);
    watch.deadline = (struct timespec){0};
    arch_call_recheck_guard(context);
}
