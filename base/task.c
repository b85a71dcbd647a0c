#include "base/task.h"

#include "base/arch.h"
#include "base/os.h"
#include "base/own.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>

#define STACK_BYTES (256 * KIB)
/* Beyond the furthest variable that we can name: room for the rest of its module's block. */
#define TLS_SLACK_BYTES (32 * KIB)

enum { MAX_RUNNING = 64 };

static THREAD_LOCAL bool in_task, has_own_descriptors;
static THREAD_LOCAL int kept_fd; /* in a task: the program's descriptor that it still has, or -1 */
static _Atomic int wanted_fd = -1;
/* The tids of running tasks. The kernel writes each before the new thread can be listed. */
static struct task *_Atomic running[MAX_RUNNING];

static size_t distance_from_thread_pointer(const void *variable)
{
    uintptr_t address = (uintptr_t)variable, origin = arch_thread_pointer();
    return address > origin ? address - origin : origin - address;
}

/* Static TLS lies below the thread pointer on some CPUs and above it on others. */
static size_t tls_reach_bytes(void)
{
    size_t reach =
        max_size(distance_from_thread_pointer(&errno), distance_from_thread_pointer(&in_task));
    return align_up(reach + TLS_SLACK_BYTES, os_page_bytes());
}

static bool swap_running(struct task *old, struct task *new)
{
    for (size_t i = 0; i < MAX_RUNNING; i++) {
        struct task *expected = old;
        if (atomic_compare_exchange_strong(&running[i], &expected, new))
            return true;
    }
    return false;
}

/* Before Linux 5.9. Closing a copy releases none of the program's record locks. */
static void close_each_descriptor(int first)
{
    enum { GIVE_UP_AFTER = 1024 };
    for (int fd = first, misses = 0; misses < GIVE_UP_AFTER; fd++)
        misses = os_call(SYS_close, fd) == 0 ? 0 : misses + 1;
}

static bool has_close_range(void)
{
    return os_call(SYS_close_range, ~0U, ~0U, 0) == 0 &&
           os_permits(SYS_close_range, (const long[6]){0, ~0U, NEWER_CLOSE_RANGE_UNSHARE});
}

/* Unsharing the table while closing its end copies no descriptor there, however many there are. */
static void drop_descriptors(void)
{
    /* Docker's filter denies the call that borrows one, and Linux before 5.6 lacks it. */
    int kept = wanted_fd;
    if (kept >= 0 && os_call(SYS_pidfd_getfd, -1, 0, 0) == -EBADF)
        kept = -1;
    /* Only a lack of kernel memory fails this, and then the table is still shared. */
    if (has_close_range())
        while (os_call(SYS_close_range, kept + 1, ~0U, NEWER_CLOSE_RANGE_UNSHARE) != 0)
            os_sleep(MS_NS);
    else
        close_each_descriptor(kept + 1);
    for (int fd = 0; fd < kept; fd++)
        os_close(fd);
    kept_fd = kept >= 0 && os_call(SYS_fcntl, kept, F_GETFD) >= 0 ? kept : -1;
}

static void run(void *argument)
{
    struct task *task = argument;
    in_task = true;
    has_own_descriptors = task->has_own_descriptors;
    arch_open_protection_keys();
    kept_fd = task->kept_fd;
    if (task->descriptors == TASK_NO_DESCRIPTORS)
        drop_descriptors();
    task->body(task->argument);
    swap_running(task, NULL);
}

bool task_start(struct task *task, enum task_descriptors descriptors, void (*body)(void *),
                void *argument)
{
    task_join(task);
    size_t reach = tls_reach_bytes();
    if (!task->memory && !(task->memory = own_map(STACK_BYTES + 2 * reach)))
        return false;
    char *stack_top = (char *)task->memory + STACK_BYTES, *thread_pointer = stack_top + reach;
    arch_copy_control_block(thread_pointer);
    task->body = body;
    task->argument = argument;
    task->descriptors = descriptors;
    task->has_own_descriptors = descriptors != TASK_SHARED_DESCRIPTORS || has_own_descriptors;
    task->kept_fd = in_task ? kept_fd : -1;

    /* With CLONE_FILES these are the flags of pthread_create(), which sandboxes expect. */
    long flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS |
                 CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    if (descriptors == TASK_SHARED_DESCRIPTORS ||
        (descriptors == TASK_NO_DESCRIPTORS && has_close_range()))
        flags |= CLONE_FILES;
    if (!os_permits(SYS_clone, (const long[6]){flags, (long)stack_top}) ||
        !os_permits(SYS_exit, (const long[6]){0}) || !swap_running(NULL, task))
        return false;

    uint64_t mask = os_swap_signal_mask(UINT64_MAX);
    long tid = arch_clone((unsigned long)flags, stack_top, (void *)&task->running_tid,
                          thread_pointer, run, task);
    if (tid > 0)
        task->tid = (int)tid;
    else
        swap_running(task, NULL);
    os_swap_signal_mask(mask);
    return tid > 0;
}

void task_await(struct task *task)
{
    /* The kernel's wake-up is not a private one. */
    for (uint32_t tid; (tid = atomic_load_explicit(&task->running_tid, memory_order_acquire));)
        os_call(SYS_futex, &task->running_tid, FUTEX_WAIT, tid);
}

void task_join(struct task *task)
{
    if (!task->tid)
        return;
    task_await(task);
    /* A debugger can hold on to the dead thread, and its number can be reused, so give up. */
    uint64_t deadline_ns = os_now_ns() + 50 * MS_NS;
    for (int tries = 0; os_call(SYS_tgkill, os_pid(), task->tid, 0) == 0; tries++) {
        if (os_now_ns() > deadline_ns)
            break;
        if (tries > 50)
            os_sleep(20 * US_NS);
    }
    task->tid = 0;
}

void task_release(struct task *task)
{
    task_join(task);
    own_unmap(task->memory);
    task->memory = NULL;
}

void task_forget(struct task *task)
{
    swap_running(task, NULL);
    task->tid = 0;
    atomic_store_explicit(&task->running_tid, 0, memory_order_relaxed);
}

bool task_is_self(void)
{
    return in_task;
}

bool task_has_own_descriptors(void)
{
    return has_own_descriptors;
}

bool task_has_tid(int tid)
{
    for (size_t i = 0; i < MAX_RUNNING; i++) {
        struct task *task = atomic_load(&running[i]);
        if (task && atomic_load(&task->running_tid) == (uint32_t)tid)
            return true;
    }
    return false;
}

void task_will_borrow(int fd)
{
    wanted_fd = fd;
}

long task_borrow_descriptor(int fd)
{
    if (fd == kept_fd)
        return os_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 0);
    long process = os_call(SYS_pidfd_open, os_pid(), 0);
    if (process < 0)
        return process;
    long copy = os_call(SYS_pidfd_getfd, process, fd, 0);
    os_close((int)process);
    return copy;
}
