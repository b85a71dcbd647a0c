#include "scan/kernel/pipes.h"

#include "base/os.h"
#include "base/task.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct pipe_job {
    descriptor_list *pipes; /* those still to be copied */
    struct kernel_copies *copies;
};

static long open_scratch(int scratch[2])
{
    return os_call(SYS_pipe2, scratch, O_CLOEXEC | O_NONBLOCK);
}

/* tee() moves whole buffers, of which a pipe has one for each page of its capacity. */
static bool match_capacity(int fd, int scratch)
{
    long needed = os_call(SYS_fcntl, fd, F_GETPIPE_SZ);
    return needed > 0 && (os_call(SYS_fcntl, scratch, F_GETPIPE_SZ) >= needed ||
                          os_call(SYS_fcntl, scratch, F_SETPIPE_SZ, needed) >= needed);
}

static bool copy_pipe(int fd, const int scratch[2], struct kernel_copies *copies)
{
    if (!match_capacity(fd, scratch[1]))
        return false;
    long count = os_call(SYS_tee, fd, scratch[1], INT32_MAX, SPLICE_F_NONBLOCK);
    if (count <= 0)
        return count == 0 || count == -EAGAIN;
    char *room = kernel_copies_reserve(copies, (size_t)count);
    /* In packet mode, each read gives one packet. */
    for (long done = 0, result; room && done < count; done += result) {
        if ((result = os_call(SYS_read, scratch[0], room + done, count - done)) <= 0) {
            kernel_copies_fail(copies, "the copy of a pipe cannot be read");
            return false;
        }
    }
    if (room)
        kernel_copies_commit(copies, (size_t)count, "pipe");
    return room;
}

static void copy_all(struct pipe_job *job, const int scratch[2])
{
    size_t left = 0;
    for (size_t i = 0; i < job->pipes->count; i++)
        if (!copy_pipe(job->pipes->items[i], scratch, job->copies))
            job->pipes->items[left++] = job->pipes->items[i];
    job->pipes->count = left;
    os_close(scratch[0]);
    os_close(scratch[1]);
}

/* A task can close descriptors in its own copy of the table. The list is in ascending order. */
static void make_room_and_copy(void *argument)
{
    struct pipe_job *job = argument;
    size_t passed = 0;
    for (int fd = 0, closed = 0; closed < 2; fd++) {
        if (passed < job->pipes->count && job->pipes->items[passed] == fd) {
            passed++;
        } else {
            os_close(fd);
            closed++;
        }
    }
    int scratch[2] = {-1, -1};
    if (open_scratch(scratch) == 0)
        copy_all(job, scratch);
}

/* Where every writer has gone, the program may have been one, unless the pipe is its input. */
static bool may_be_own(const struct descriptors *descriptors, int fd)
{
    long events = fd == STDIN_FILENO ? 0 : descriptors_poll(fd);
    return events < 0 || events & POLLHUP || descriptors_have_writer(descriptors, fd);
}

void kernel_pipes_copy(struct descriptors *descriptors, struct kernel_copies *copies)
{
    descriptor_list *pipes = &descriptors->pipes;
    size_t busy = 0;
    for (size_t i = 0; i < pipes->count; i++)
        if (descriptors_count(pipes->items[i], FIONREAD) != 0)
            pipes->items[busy++] = pipes->items[i];
    if (!(pipes->count = busy))
        return;

    static struct task task;
    struct pipe_job job = {pipes, copies};
    int scratch[2] = {-1, -1};
    long result = open_scratch(scratch);
    if (result == 0)
        copy_all(&job, scratch);
    else if (result == -EMFILE &&
             task_start(&task, TASK_COPIED_DESCRIPTORS, make_room_and_copy, &job))
        task_join(&task);

    for (size_t i = 0; i < pipes->count && !copies->failure; i++)
        if (may_be_own(descriptors, pipes->items[i]))
            kernel_copies_fail(copies, "a pipe holds bytes that cannot be copied");
}
