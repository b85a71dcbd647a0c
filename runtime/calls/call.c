#include "runtime/calls/call.h"

#include "base/glibc.h"
#include "base/os.h"
#include "runtime/calls/mask.h"
#include "runtime/calls/transfer.h"
#include "runtime/calls/watch.h"
#include "runtime/driver.h"
#include "scan/sandbox/filters.h"

#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/socket.h>

static void *pointer_at(const struct call *call, unsigned position)
{
    return (void *)shape_argument(&call->made, position);
}

static bool has_timeout(const struct call *call)
{
    long timeout = shape_argument(&call->made, call->shape.timeout);
    return call->shape.timing == MILLISECONDS ? (int)timeout > 0 : timeout != 0;
}

/* A relative sleep on the real-time clock ignores its being set. */
static uint64_t now_ns(const struct call *call)
{
    clockid_t clock = (clockid_t)call->made.arguments[0];
    if (call->made.number != SYS_clock_nanosleep || clock == CLOCK_REALTIME)
        return os_now_ns();
    uint64_t now = os_clock_ns(clock);
    errno = call->saved_errno;
    return now;
}

static void begin_mask(struct call *call, struct shape shape)
{
    const void *mask = pointer_at(call, shape.mask);
    if (mask && shape.mask_is_reference)
        mask = ((const struct mask_reference *)mask)->set;
    call->outer_added_mask = atomic_load_explicit(&watch.added_mask, memory_order_relaxed);
    atomic_store_explicit(&watch.added_mask, 0, memory_order_relaxed);
    atomic_store_explicit(&watch.waiting_mask, mask ? *mask_word(mask) : 0, memory_order_relaxed);
}

static void end_mask(const struct call *call)
{
    atomic_store_explicit(&watch.waiting_mask, 0, memory_order_relaxed);
    uint64_t added = atomic_load_explicit(&watch.added_mask, memory_order_relaxed);
    atomic_store_explicit(&watch.added_mask, call->outer_added_mask, memory_order_relaxed);
    if (added)
        os_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &added, NULL, sizeof added);
}

void call_begin(struct call *call)
{
    struct shape shape = call->shape = shape_of(&call->made);
    call->saved_errno = errno;
    if (shape.timing == BY_DESCRIPTOR) {
        /* Sockets and terminals count their timeouts in ticks too, and this clock is cheaper. */
        call->began_ns = os_clock_ns(CLOCK_MONOTONIC_COARSE);
        if (call->made.number == SYS_recvmsg && call->made.arguments[2] & MSG_WAITALL) {
            const struct msghdr *message = pointer_at(call, 2);
            call->saved.control_bytes = message ? message->msg_controllen : 0;
        }
    } else if (has_timeout(call)) {
        call->began_ns = now_ns(call);
        if (pointer_at(call, shape.remainder))
            memcpy(&call->saved.time, pointer_at(call, shape.remainder), sizeof call->saved.time);
    }
    if (shape.mask)
        begin_mask(call, shape);
    call->outer_state = watch_state();
    watch_set_state(WATCH_OPEN);
}

static bool seems_interrupted(const struct call *call, long result)
{
    return result == -EINTR ||
           (result > 0 && call->shape.timing == BY_DESCRIPTOR &&
            driver_was_busy_since(call->began_ns) && transfer_fell_short(call, result));
}

long call_retry(const struct call *call, const struct system_call *step)
{
    int type = PTHREAD_CANCEL_DEFERRED;
    bool is_cancellable = call->from_libc && !call->shape.is_uncancellable;
    watch_take_cut();
    if (is_cancellable)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    long result = arch_call_guarded(&watch.state, step);
    if (is_cancellable)
        pthread_setcanceltype(type, NULL);
    if (result == -EINTR && !glibc_is_single_threaded())
        watch_note_stray_interruption();
    return result;
}

static uint64_t timeout_ns(const struct call *call, struct shape shape)
{
    if (shape.timing == MILLISECONDS)
        return (unsigned)call->made.arguments[shape.timeout - 1] * MS_NS;
    struct timespec time;
    memcpy(&time, pointer_at(call, shape.timeout), sizeof time);
    if (shape.timing == TIMEVAL)
        time.tv_nsec *= (long)US_NS;
    return call_ns_of(time);
}

/* A struct timeval is laid out alike, with microseconds in place of nanoseconds. */
static struct timespec time_left(const struct call *call, struct shape shape, uint64_t total_ns)
{
    uint64_t left_ns = total_ns - min_size(total_ns, now_ns(call) - call->began_ns);
    uint64_t unit_ns = shape.timing == MILLISECONDS ? MS_NS : shape.timing == TIMEVAL ? US_NS : 1;
    struct timespec left = call_timespec_of((left_ns + unit_ns - 1) / unit_ns * unit_ns);
    left.tv_nsec /= (long)unit_ns;
    return left;
}

/* io_getevents gives up what it has gathered. Points the step at the rest, if any is owed. */
static bool owes_events(struct system_call *step, long result)
{
    if ((step->number != SYS_io_getevents && step->number != SYS_io_pgetevents) || result <= 0 ||
        result >= step->arguments[1])
        return false;
    step->arguments[1] -= result;
    step->arguments[2] -= result;
    step->arguments[3] += result * (long)sizeof(struct io_event);
    return true;
}

static long resume_wait(const struct call *call, struct shape shape, long result)
{
    bool is_timed = has_timeout(call);
    struct system_call step = call->made;
    long gathered = owes_events(&step, result) ? result : 0;
    /* An older glibc makes some waits with other system calls, and a filter may know only those. */
    if ((result != -EINTR && !gathered) || !sandbox_filters_allow(step.number, step.arguments))
        return result;

    void *remainder = is_timed ? pointer_at(call, shape.remainder) : NULL;
    if (remainder) {
        memcpy(remainder, &call->saved.time, sizeof call->saved.time);
        step.arguments[shape.remainder - 1] = 0;
    }
    uint64_t total_ns = is_timed ? timeout_ns(call, shape) : 0;
    struct timespec left;
    for (bool again = true; again;) {
        if (is_timed) {
            left = time_left(call, shape, total_ns);
            step.arguments[shape.timeout - 1] =
                shape.timing == MILLISECONDS ? left.tv_sec * 1000 + left.tv_nsec : (long)&left;
        }
        result = call_retry(call, &step);
        again = watch_take_cut() && (result == -EINTR || owes_events(&step, result));
        gathered += again && result > 0 ? result : 0;
    }
    if (remainder && (result == -EINTR || shape.remainder == shape.timeout)) {
        left = result ? time_left(call, shape, total_ns) : (struct timespec){0};
        memcpy(remainder, &left, sizeof left);
    }
    /* The word changed in the meantime, and whoever changed it found nobody to wake. */
    if (step.number == SYS_futex && result == -EAGAIN)
        return 0;
    return gathered ? gathered + (result > 0 ? result : 0) : result;
}

static bool can_repeat(const struct system_call *made)
{
    if (made->number == SYS_io_uring_enter)
        return !(made->arguments[3] & NEWER_IORING_ENTER_EXT_ARG);
    return made->number != SYS_close && made->number != SYS_restart_syscall;
}

static NOINLINE long resume(struct call *call, long result)
{
    if (call->shape.timing == BY_DESCRIPTOR)
        result = transfer_resume(call, result);
    else if (can_repeat(&call->made))
        result = resume_wait(call, call->shape, result);
    errno = call->saved_errno;
    return result;
}

long call_end(struct call *call, long result)
{
    if (!glibc_is_single_threaded() && UNLIKELY(seems_interrupted(call, result)))
        watch_note_stray_interruption();
    if (UNLIKELY(watch_state() & WATCH_CUT))
        result = resume(call, result);
    watch_set_state(call->outer_state);
    if (call->shape.mask)
        end_mask(call);
    return result;
}
