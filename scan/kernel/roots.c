#include "scan/kernel/roots.h"

#include "base/emulator.h"
#include "base/os.h"
#include "base/print.h"
#include "base/proc_text.h"
#include "scan/kernel/aio.h"
#include "scan/kernel/handed.h"
#include "scan/kernel/messages.h"
#include "scan/kernel/pipes.h"
#include "scan/kernel/rings.h"
#include "scan/kernel/sockets.h"
#include "scan/sandbox/sandbox.h"

#include <fcntl.h>
#include <mqueue.h>
#include <sys/epoll.h>

#define KNOWN_VALUE ((uint64_t)0xfeedc0de1234abcd)
enum { PATH_BYTES = 64 };

static const char no_thread[] = "no thread could examine the program's descriptors";
static const char epoll_name[] = "epoll data", timer_name[] = "timer value",
                  eventfd_name[] = "eventfd counter";

/* One stop runs at a time, and the memory is kept for the next. */
static struct descriptors descriptors;
static struct kernel_copies copies;
static proc_text text;
static bool saw_ring;

static void add_word(void *name, uint64_t word)
{
    kernel_copies_add_word(&copies, word, name);
}

static bool add_handed(void *name, uint32_t major, uint64_t value)
{
    (void)major;
    add_word(name, value);
    return true;
}

static void visit_handed(enum handed_kind kind, handed_fn *visit, void *argument)
{
    if (!handed_each(kind, visit, argument))
        kernel_copies_fail(&copies, "there was no memory to note what the kernel was given");
}

static bool read_status(const struct stopped_world *world, int tid, const char *label,
                        unsigned radix, uint64_t *value)
{
    char path[PATH_BYTES];
    print_format(path, sizeof path, "/proc/self/task/%d/status", tid);
    return world->proc_usable && proc_text_read(&text, path) == 0 &&
           proc_text_field(text.items, label, radix, value);
}

/* Messages cannot be read without taking them. */
static void refuse_message_queue(int fd)
{
    struct mq_attr state = {0};
    long result = os_call(SYS_mq_getsetattr, fd, NULL, &state);
    if (result == -EBADF)
        return;
    if (result == 0 && handed_get(HANDED_QUEUE_THREAD, 0, (uint32_t)fd))
        kernel_copies_fail(&copies, "a message queue holds the attributes of a thread");
    if ((result < 0 || state.mq_curmsgs) && descriptors_can_read(fd) &&
        descriptors_have_writer(&descriptors, fd))
        kernel_copies_fail(&copies, "a message queue may hold the program's own messages");
}

static void copy_in_flight(void *table_size)
{
    reason why = sandbox_check_caller();
    kernel_copies_fail(&copies,
                       why ? why : descriptors_survey(&descriptors, *(uint64_t *)table_size));
    if (copies.failure)
        return;
    for (size_t i = 0; i < descriptors.message_queues.count; i++)
        refuse_message_queue(descriptors.message_queues.items[i]);
    kernel_pipes_copy(&descriptors, &copies);
    kernel_sockets_copy(&descriptors, &copies);
}

typedef void word_fn(void *name, uint64_t word);

/* False where /proc does not tell. */
static bool read_anonymous(int tid, int fd, word_fn *visit)
{
    char path[PATH_BYTES], target[32] = "";
    print_format(path, sizeof path, "/proc/self/task/%d/fd/%d", tid, fd);
    if (os_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1) < 0)
        return false;
    print_format(path, sizeof path, "/proc/self/task/%d/fdinfo/%d", tid, fd);
    if (strcmp(target, "anon_inode:[io_uring]") == 0) {
        rings_examine(path, &copies);
        saw_ring = true;
    }
    bool is_epoll = strcmp(target, "anon_inode:[eventpoll]") == 0;
    if (!is_epoll && strcmp(target, "anon_inode:[eventfd]") != 0)
        return true;
    if (proc_text_read(&text, path) < 0)
        return false;
    if (is_epoll)
        return proc_text_each_hex(text.items, "tfd:", "data:", visit, (void *)epoll_name);
    return proc_text_each_hex(text.items, "eventfd-count", ":", visit, (void *)eventfd_name);
}

static unsigned known_values_shown;

static void count_known_value(void *name, uint64_t word)
{
    (void)name;
    known_values_shown += word == KNOWN_VALUE;
}

/* [silence-is-proved] That fdinfo lists nothing counts only once it has shown a value that we put
 * in each kind of descriptor. gVisor's never does. */
static bool fdinfo_is_proved(void)
{
    if (known_values_shown == 2)
        return true;
    known_values_shown = 0;
    struct epoll_event event = {.data.u64 = KNOWN_VALUE};
    int fds[] = {(int)os_call(SYS_epoll_create1, O_CLOEXEC),
                 (int)os_call(SYS_eventfd2, 0, O_CLOEXEC)};
    os_call(SYS_epoll_ctl, fds[0], EPOLL_CTL_ADD, fds[1], &event);
    os_call(SYS_write, fds[1], &(uint64_t){KNOWN_VALUE}, sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        read_anonymous(os_tid(), fds[i], count_known_value);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            os_close(fds[i]);
    return known_values_shown == 2;
}

/* Where the call is refused to us it is refused to the program, which then has no use of a ring. */
static void refuse_ring_descriptors(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < descriptors.anonymous.count; i++) {
        long result = os_call(SYS_io_uring_enter, descriptors.anonymous.items[i]);
        if (result != -EOPNOTSUPP && result != -ENOSYS && result != -EPERM)
            rings_set_busy(&copies, "an io_uring cannot be examined without /proc");
    }
}

static void run_on_program_thread(const struct stopped_world *world, size_t index,
                                  void (*body)(void *), void *argument)
{
    if (!world->run_on(world, index, body, argument))
        kernel_copies_fail(&copies, no_thread);
}

static void copy_table(const struct stopped_world *world, size_t index)
{
    /* /proc/self is the main thread's, which has no descriptors once it has exited. */
    int tid = world->threads.items[index].tid;
    uint64_t table_size = 0;
    bool told = read_status(world, tid, "FDSize:", 10, &table_size);
    run_on_program_thread(world, index, copy_in_flight, &table_size);
    if (copies.failure || !descriptors.anonymous.count)
        return;
    saw_ring = false;
    for (size_t i = 0; told && i < descriptors.anonymous.count; i++)
        told = read_anonymous(tid, descriptors.anonymous.items[i], add_word);
    /* Until the ring was seen to be idle, it may have moved bytes into a pipe or a socket. */
    if (saw_ring && !copies.failure)
        run_on_program_thread(world, index, copy_in_flight, &table_size);
    if (!told)
        run_on_program_thread(world, index, refuse_ring_descriptors, NULL);
    if (told && fdinfo_is_proved())
        return;
    /* What was handed over is noted by the descriptor's number, which each table uses anew. */
    if (handed_has(HANDED_SPLIT_DESCRIPTORS))
        kernel_copies_fail(&copies,
                           "threads have descriptors of their own, and /proc does not tell");
    visit_handed(HANDED_EPOLL, add_handed, (void *)epoll_name);
    for (size_t i = 0; i < descriptors.anonymous.count; i++)
        add_word((void *)eventfd_name,
                 handed_get(HANDED_WRITTEN_WORD, 0, (uint32_t)descriptors.anonymous.items[i]));
}

static void copy_descriptors(const struct stopped_world *world)
{
    size_t count = world->threads.count,
           first = handed_has(HANDED_SPLIT_DESCRIPTORS) ? 0 : count - 1;
    kernel_copies_fail(&copies, count ? NULL : no_thread);
    for (size_t i = first; i < count && !copies.failure; i++)
        copy_table(world, i);
}

static void copy_timers(const struct stopped_world *world)
{
    /* Only kernels with checkpoint and restore have the file. An empty one proves nothing. */
    if (!world->proc_usable || proc_text_read(&text, "/proc/self/timers") < 0 ||
        !proc_text_line(text.items, "signal:") ||
        !proc_text_each_hex(text.items, "signal:", "/", add_word, (void *)timer_name))
        visit_handed(HANDED_TIMER, add_handed, (void *)timer_name);
}

struct pending_signals {
    const struct stopped_world *world;
    bool of_threads, asked;
    uint64_t mask; /* those that may be pending, for the process or for any thread */
};

static uint64_t ask_pending(const struct stopped_world *world, bool of_threads)
{
    uint64_t mask = 0, own;
    if (os_call(SYS_rt_sigpending, &mask, sizeof mask) < 0)
        return UINT64_MAX;
    for (size_t i = 0; of_threads && i < world->threads.count; i++) {
        if (!read_status(world, world->threads.items[i].tid, "SigPnd:", 16, &own))
            return UINT64_MAX;
        /* An emulator gives the kernel other numbers for the signals. */
        mask |= own && emulator_is_present() ? UINT64_MAX : own;
    }
    return mask;
}

static bool keep_if_pending(void *argument, uint32_t signal, uint64_t value)
{
    struct pending_signals *pending = argument;
    if (!pending->asked)
        pending->mask = ask_pending(pending->world, pending->of_threads);
    pending->asked = true;
    return pending->mask >> (signal - 1) & 1 && add_handed("queued signal", signal, value);
}

/* The kernel shows that a signal is pending, but not its value. */
static void copy_signals(const struct stopped_world *world)
{
    struct pending_signals of_process = {.world = world}, of_threads = {world, .of_threads = true};
    visit_handed(HANDED_PROCESS_SIGNAL, keep_if_pending, &of_process);
    visit_handed(HANDED_THREAD_SIGNAL, keep_if_pending, &of_threads);
    visit_handed(HANDED_QUEUE, add_handed, "message queue notification");
    if (handed_unseen_signals() && (handed_unseen_signals() & ask_pending(world, false)))
        kernel_copies_fail(&copies, "a pending signal holds the value of an asynchronous request");
}

reason kernel_roots_each(const struct stopped_world *world, const struct mappings *mappings,
                         root_fn *visit, void *argument)
{
    rings_begin();
    kernel_aio_copy(mappings, &copies);
    copy_descriptors(world);
    rings_copy(mappings, &copies);
    copy_timers(world);
    copy_signals(world);
    kernel_messages_copy(&copies);
    return kernel_copies_drain(&copies, visit, argument);
}
