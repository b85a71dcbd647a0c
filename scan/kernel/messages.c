#include "scan/kernel/messages.h"

#include "base/os.h"
#include "scan/kernel/handed.h"

#include <sys/msg.h>

static const char unreadable[] = "a System V queue holds messages that cannot be copied";

void kernel_messages_add_queue(int queue)
{
    /* The high half keeps the value from counting as too small to be kept. */
    if (queue >= 0)
        handed_swap(HANDED_SYSTEM_V_QUEUE, 0, (uint32_t)queue, (uint64_t)1 << 32 | queue);
}

/* From the last to the first, so that another process that takes one makes us miss none. */
static bool copy_queue(int queue, const struct msqid_ds *state, struct kernel_copies *copies)
{
    size_t most_bytes = state->__msg_cbytes;
    for (size_t index = state->msg_qnum; index-- > 0;) {
        char *room = kernel_copies_reserve(copies, sizeof(long) + most_bytes);
        long bytes =
            room ? os_call(SYS_msgrcv, queue, room, most_bytes, index, MSG_COPY | IPC_NOWAIT)
                 : -ENOMEM;
        if (bytes >= 0)
            kernel_copies_commit(copies, sizeof(long) + (size_t)bytes, "System V message");
        else if (bytes != -ENOMSG)
            return false;
    }
    return true;
}

static bool visit_queue(void *copies, uint32_t major, uint64_t value)
{
    (void)major;
    int queue = (int)(uint32_t)value;
    struct msqid_ds state = {0};
    long result = os_call(SYS_msgctl, queue, IPC_STAT, &state);
    if (result == -EINVAL || result == -EIDRM)
        return false;
    /* A program that may only write to the queue gets nothing back from it. */
    if (result != -EACCES && (result < 0 || !copy_queue(queue, &state, copies)))
        kernel_copies_fail(copies, unreadable);
    return true;
}

void kernel_messages_copy(struct kernel_copies *copies)
{
    if (!handed_each(HANDED_SYSTEM_V_QUEUE, visit_queue, copies))
        kernel_copies_fail(copies, unreadable);
}
