#include "runtime/channel.h"

#include "base/arch.h"
#include "base/print.h"
#include "format/channel_protocol.h"
#include "inspect/dump.h"
#include "inspect/frames.h"
#include "runtime/control.h"
#include "runtime/driver.h"
#include "runtime/instance.h"
#include "runtime/schedule.h"
#include "runtime/shelving.h"
#include "scan/sandbox/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>

/* The task waits in slices of this length, and looks between them whether it must end. */
#define SLICE_NS (2 * MS_NS)
#define HANG_UP_PATIENCE_NS (60 * SECOND_NS)

/* Set by the handler that starts the task, and cleared by the task. It guards `call`. */
static _Atomic uint32_t in_call;
static _Atomic bool hanging_up;

static struct {
    struct task task;
    uint64_t knock, served_knock;
    enum channel_request request;
    uint64_t value;
    struct dump *_Atomic dump;
    _Atomic uint32_t job_done;
} call;

static short poll_pipe(uint64_t timeout_ns)
{
    struct pollfd pipe_end = {CHANNEL_DESCRIPTOR, POLLOUT, 0};
    struct timespec timeout = {0, (long)timeout_ns};
    os_call(SYS_ppoll, &pipe_end, 1, &timeout, NULL, 0);
    return pipe_end.revents;
}

/* A pipe is in error for as long as it has no reader. */
static bool has_reader(void)
{
    return !(poll_pipe(0) & POLLERR);
}

static bool open_pipe(void)
{
    int ends[2] = {-1, -1};
    char name[16];
    print_format(name, sizeof name, CHANNEL_THREAD_NAME, (uint32_t)call.knock);
    if (os_call(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK) != 0 || ends[1] != CHANNEL_DESCRIPTOR)
        return false;
    os_close(ends[0]);
    os_call(SYS_prctl, PR_SET_NAME, name);
    uint64_t deadline_ns = os_now_ns() + CHANNEL_OPEN_TIMEOUT_MS * MS_NS;
    while (!has_reader() && !hanging_up && os_now_ns() < deadline_ns)
        os_sleep(SLICE_NS);
    /* The tasks that this one starts take its name. */
    os_call(SYS_prctl, PR_SET_NAME, "tracegc:serving");
    return has_reader();
}

static void do_request(void *unused)
{
    (void)unused;
    if (call.request == CHANNEL_REQUEST_GRAPH) {
        shelving_count_in_job();
        call.dump = dump_graph(&instance.subject, schedule_may_clone());
        shelving_count_in_job();
        if (world_failure(instance.collector.world) == driver_cancelled)
            dump_release(atomic_exchange(&call.dump, NULL));
    } else if (call.request != CHANNEL_REQUEST_STATISTICS) {
        reason refusal = control_carry_out(call.request, call.value);
        if (refusal != driver_cancelled)
            call.dump = dump_statistics(&instance.subject, refusal);
    } else {
        shelving_count();
        call.dump = dump_statistics(&instance.subject, NULL);
    }
    atomic_store(&call.job_done, true);
    os_wake(&call.job_done, 1);
}

/* It does not queue, since whoever excludes cycles may be waiting for this task to end. */
static void run_job(bool cancellable)
{
    atomic_store(&call.job_done, false);
    while (!driver_run(&(struct job){.run = do_request, .cancellable = cancellable})) {
        if (hanging_up || !has_reader())
            return;
        driver_is_busy() ? driver_await(os_now_ns() + SLICE_NS) : os_sleep(SLICE_NS / 16);
    }
    while (!atomic_load(&call.job_done))
        os_wait(&call.job_done, false, OS_NO_DEADLINE);
}

/* The SIGPIPE of a dead reader is blocked, and ends with this thread. */
static void send_bytes(struct range rest)
{
    const uint64_t patience_ns = CHANNEL_STALL_TIMEOUT_MS * MS_NS;
    uint64_t deadline_ns = os_now_ns() + patience_ns;
    while (range_bytes(rest) && !hanging_up && os_now_ns() < deadline_ns) {
        long sent = os_call(SYS_write, CHANNEL_DESCRIPTOR, rest.start, range_bytes(rest));
        if (sent == -EAGAIN) {
            poll_pipe(SLICE_NS);
        } else if (sent > 0) {
            rest.start += (size_t)sent;
            deadline_ns = os_now_ns() + patience_ns;
        } else {
            return;
        }
    }
}

static void end_call(void)
{
    atomic_store(&in_call, false);
    os_wake(&in_call, INT_MAX);
}

static void serve(void *unused)
{
    (void)unused;
    if (open_pipe()) {
        call.served_knock = call.knock;
        control_prepare(call.request, call.value);
        /* Statistics need no turn, so a long cycle does not hold them up. */
        if (call.request == CHANNEL_REQUEST_STATISTICS)
            do_request(NULL);
        /* A fork may cut the first try short. It waits for the second. */
        for (int try = 0; try < 2 && !call.dump && !hanging_up; try++)
            run_job(try == 0);
        if (call.dump)
            send_bytes(dump_bytes(call.dump));
        dump_release(atomic_exchange(&call.dump, NULL));
    }
    end_call();
}

/* A thread that the knock caught at any other place than a system call may be halfway through
 * copying a pointer, which only a stop from another thread allows for. */
static bool may_serve_here(const ucontext_t *context)
{
    struct stopped_thread self = {arch_thread_pointer(), os_tid(), true, context};
    return !lock_is_held_here() &&
           (call.request != CHANNEL_REQUEST_COLLECT || frames_in_system_call(&self));
}

static void serve_with_parcel(const ucontext_t *context)
{
    control_prepare(call.request, call.value);
    if (!may_serve_here(context) || !driver_run(&(struct job){.run = do_request, .waits = true}))
        return;
    call.served_knock = call.knock;
    if (call.dump)
        dump_leave_as_parcel(call.dump, call.knock);
}

void channel_knocked(const siginfo_t *info, const ucontext_t *context)
{
    uint64_t knock = (uintptr_t)info->si_value.sival_ptr;
    enum channel_request request = (uint8_t)(knock >> 32);
    if (knock != channel_knock(request, (uint32_t)knock) || !request ||
        request >= CHANNEL_REQUEST_COUNT || !instance_is_own_process() ||
        atomic_exchange(&in_call, true))
        return;
    bool is_release = request == CHANNEL_REQUEST_RELEASE;
    if (is_release ? (uint32_t)knock == (uint32_t)call.served_knock : knock != call.served_knock)
        dump_release(atomic_exchange(&call.dump, NULL));
    call.knock = knock;
    call.request = request;
    memcpy(&call.value, (const char *)info + CHANNEL_VALUE_OFFSET, sizeof call.value);
    /* Whoever excludes cycles from here on finds the call, and hangs up. */
    hanging_up = false;
    if (!is_release && knock != call.served_knock && !driver_is_excluded()) {
        if (!sandbox_check() && task_start(&call.task, TASK_NO_DESCRIPTORS, serve, NULL))
            return;
        if (!sandbox_check_caller())
            serve_with_parcel(context);
    }
    end_call();
}

void channel_hang_up(void)
{
    uint64_t deadline_ns = os_now_ns() + HANG_UP_PATIENCE_NS;
    while (atomic_exchange(&in_call, true)) {
        if (os_now_ns() >= deadline_ns)
            return;
        hanging_up = true;
        os_wait(&in_call, true, os_now_ns() + SLICE_NS);
    }
    task_join(&call.task);
    end_call();
}

void channel_after_fork_in_child(void)
{
    task_forget(&call.task);
    dump_release(atomic_exchange(&call.dump, NULL));
    atomic_store(&in_call, false);
}
