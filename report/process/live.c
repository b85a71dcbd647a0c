#include "report/process/live.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/process/presence.h"
#include "report/support/file.h"
#include "report/support/random.h"
#include "report/support/text.h"

enum {
    LOOK_MS = 2,         /* between searches for the answering thread, */
    PARCEL_LOOK_MS = 20, /* and for a parcel */
    ANSWER_TIMEOUT_MS = 15000,
    STOPPED_TIMEOUT_MS = 2000, /* a tracer stops its target for a moment at every signal */
};

struct call {
    struct presence target;
    struct question question;
    uint32_t token;
    int stopped_ms;
    int scratch;
    enum live_result result;
    struct failure *failure;
};

static char buffer[1 << 16];

/* These return false, once they have set the call's result. */
#define fail(call, why, ...) ((call)->result = (why), failure_set((call)->failure, __VA_ARGS__))

static bool fail_of_error(struct call *call, int error)
{
    pid_t pid = call->target.pid;
    if (error == ENOENT || error == ESRCH)
        return fail(call, LIVE_GONE, "there is no process %d, or it has exited", pid);
    if (error == EACCES || error == EPERM)
        return fail(call, LIVE_FAILED,
                    "permission denied: only root or its own user may ask process %d, and only "
                    "root once it has changed its user",
                    pid);
    return fail(call, LIVE_FAILED, "cannot ask process %d: %s", pid, strerror(error));
}

static bool check_running(struct call *call, int elapsed_ms)
{
    int error = presence_read(&call->target, call->target.pid);
    if (error)
        return fail_of_error(call, error);
    char state = call->target.state;
    call->stopped_ms = state == 'T' || state == 't' ? call->stopped_ms + elapsed_ms : 0;
    if (call->stopped_ms >= STOPPED_TIMEOUT_MS || (state == 'T' && elapsed_ms == 0))
        return fail(call, LIVE_FAILED,
                    "process %d is stopped, and cannot answer until it continues",
                    call->target.pid);
    return true;
}

static bool knock(struct call *call, enum channel_request request, int elapsed_ms)
{
    pid_t pid = call->target.pid;
    bool has_library;
    int error = presence_read(&call->target, pid);
    if (error || (error = presence_find_library(&call->target, &has_library)))
        return fail_of_error(call, error);
    bool is_newborn = presence_is_newborn(pid);
    /* Read again last of all, to leave the least time for an exec to remove the handler. */
    bool is_running = check_running(call, elapsed_ms);
    if (!has_library && call->result != LIVE_GONE)
        return fail(call, LIVE_WITHOUT_LIBRARY,
                    "process %d %s libtracegc.so loaded: start it with `tracegc run` or LD_PRELOAD",
                    pid, elapsed_ms ? "no longer has" : "does not have");
    if (!is_running || !call->target.catches_knocks || call->stopped_ms > 0 || is_newborn)
        return is_running;
    siginfo_t info = {.si_signo = CHANNEL_SIGNAL, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value.sival_ptr = (void *)channel_knock(request, call->token);
    memcpy((char *)&info + CHANNEL_VALUE_OFFSET, &call->question.value,
           sizeof call->question.value);
    return syscall(SYS_rt_sigqueueinfo, pid, CHANNEL_SIGNAL, &info) == 0 || errno == EAGAIN ||
           fail_of_error(call, errno);
}

static bool has_name(pid_t pid, pid_t thread, void *start)
{
    FILE *file = presence_open(pid, thread, "comm");
    if (!file)
        return false;
    char name[32];
    bool same = fgets(name, sizeof name, file) && strncmp(name, start, strlen(start)) == 0;
    fclose(file);
    return same;
}

static pid_t thread_named(const struct call *call, const char *start)
{
    pid_t thread;
    presence_find_thread(call->target.pid, has_name, (void *)start, &thread);
    return thread;
}

static bool receive(struct call *call, int channel)
{
    pid_t pid = call->target.pid;
    for (uint64_t total = 0;;) {
        ssize_t got = read(channel, buffer, sizeof buffer);
        if (got == 0)
            return true;
        if (got < 0 ? errno != EAGAIN : !file_write_all(call->scratch, buffer, (size_t)got))
            return fail_of_error(call, errno);
        if (got > 0) {
            total += (uint64_t)got;
            message_progress("received %s from process %d", text_size(total), pid);
        } else if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, CHANNEL_REPEAT_MS) == 0) {
            if (!check_running(call, CHANNEL_REPEAT_MS))
                return false;
            message_progress("process %d is walking its heap", pid);
        }
    }
}

/* These two return whether the wait is over, for better or worse. */
static bool try_pipe(struct call *call)
{
    char name[32], path[64];
    snprintf(name, sizeof name, CHANNEL_THREAD_NAME, call->token);
    pid_t thread = thread_named(call, name);
    if (!thread)
        return false;
    snprintf(path, sizeof path, "/proc/%d/task/%d/fd/%d", call->target.pid, thread,
             CHANNEL_DESCRIPTOR);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT && errno != ESRCH && !fail_of_error(call, errno);
    receive(call, fd);
    close(fd);
    return true;
}

static bool copy_parcel(struct call *call, int memory, off_t start)
{
    struct channel_parcel parcel;
    if (pread(memory, &parcel, sizeof parcel, start) != sizeof parcel ||
        parcel.knock != channel_knock(call->question.request, call->token))
        return false;
    for (uint64_t done = 0; done < parcel.bytes;) {
        size_t step = parcel.bytes - done < sizeof buffer ? parcel.bytes - done : sizeof buffer;
        ssize_t got = pread(memory, buffer, step, (off_t)(parcel.address + done));
        if (got <= 0 || !file_write_all(call->scratch, buffer, (size_t)got))
            break;
        done += (uint64_t)got;
    }
    struct call release = *call;
    knock(&release, CHANNEL_REQUEST_RELEASE, 0);
    return true;
}

static bool try_parcel(struct call *call)
{
    FILE *maps = presence_open(call->target.pid, call->target.thread, "maps");
    if (!maps)
        return false;
    FILE *memory = presence_open(call->target.pid, call->target.thread, "mem");
    bool found = false;
    for (char line[512]; memory && !found && fgets(line, sizeof line, maps);)
        found = strstr(line, " r--s ") && strstr(line, " /dev/zero") &&
                copy_parcel(call, fileno(memory), (off_t)strtoull(line, NULL, 16));
    if (memory)
        fclose(memory);
    fclose(maps);
    return found;
}

static void await_answer(struct call *call)
{
    int patience_ms = call->question.patience_ms ? call->question.patience_ms : ANSWER_TIMEOUT_MS;
    for (int waited_ms = 0; waited_ms < patience_ms; waited_ms += LOOK_MS) {
        if (waited_ms % CHANNEL_REPEAT_MS == 0) {
            if (!knock(call, call->question.request, waited_ms ? CHANNEL_REPEAT_MS : 0))
                return;
            /* Time that the process spends on another's question does not count. */
            if (waited_ms > 0 && thread_named(call, CHANNEL_THREAD_PREFIX))
                waited_ms = 0;
            message_progress("waiting for process %d to answer", call->target.pid);
        }
        if (try_pipe(call) || ((waited_ms + LOOK_MS) % PARCEL_LOOK_MS == 0 && try_parcel(call)))
            return;
        poll(NULL, 0, LOOK_MS);
    }
    fail(call, LIVE_FAILED,
         "process %d did not answer in %d s: it may block signal %d, or be unable to start a "
         "thread while we may not read its memory",
         call->target.pid, patience_ms / 1000, CHANNEL_SIGNAL);
}

static void add_counter(struct snapshot *snapshot, const char *name, uint64_t number)
{
    for (size_t i = 0; i < snapshot->statistics.count; i++)
        if (strcmp(snapshot->statistics.items[i].name, name) == 0)
            return;
    ARRAY_APPEND(snapshot->statistics, (struct statistic){text_from(name), NULL, number});
}

/* For a process that has no /proc, or an earlier library. */
static void add_kernel_counters(struct snapshot *snapshot, const struct presence *target)
{
    for (size_t i = 0; i < KERNEL_COUNTER_COUNT; i++)
        add_counter(snapshot, kernel_counters[i].name, target->bytes[i]);
    pid_list descriptors =
        presence_list(text_format("/proc/%d/task/%d/fd", target->pid, target->thread));
    if (descriptors.count > 0)
        add_counter(snapshot, "descriptors", descriptors.count);
    free(descriptors.items);
}

enum live_result live_ask(pid_t pid, struct question question, struct snapshot *snapshot,
                          struct failure *failure)
{
    uint32_t top_bit = 1U << (CHANNEL_TOKEN_BITS - 1);
    struct call call = {.target.pid = pid,
                        .question = question,
                        .token = top_bit | random_word() % top_bit,
                        .scratch = file_create_scratch(),
                        .failure = failure};
    await_answer(&call);
    if (call.result != LIVE_ANSWERED) {
        close(call.scratch);
        return call.result;
    }
    struct failure damage;
    if (!snapshot_read(snapshot, call.scratch, &damage)) {
        snapshot_free(snapshot);
        failure_set(failure, "process %d exited, ran another program or broke off: %s", pid,
                    damage.reason);
        return presence_read(&call.target, pid) == ESRCH ? LIVE_GONE : LIVE_FAILED;
    }
    snapshot->fresh = true;
    snapshot->live_pid = pid;
    add_kernel_counters(snapshot, &call.target);
    return LIVE_ANSWERED;
}
