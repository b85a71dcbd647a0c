/* A poll has completed twice, so the ring's counts are even while a timeout is in flight.
 * max-rss: none (a collector may stand down here, but not damage a block or hang) */
#include "ring.h"

int main(void)
{
    int trigger = eventfd(1, 0);
    open_ring();
    submit((struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
                                 .fd = trigger,
                                 .poll_events = POLLIN,
                                 .len = IORING_POLL_ADD_MULTI,
                                 .user_data = 1});
    submit((struct io_uring_sqe){.opcode = IORING_OP_POLL_REMOVE, .addr = 1});
    for (int i = 0; i < 3; i++)
        complete();
    collect();
    static struct __kernel_timespec hour = {3600, 0};
    /* It ends after two further completions. */
    submit((struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT,
                                 .addr = (uintptr_t)&hour,
                                 .len = 1,
                                 .off = 2,
                                 .user_data = (uintptr_t)make_block(5)});
    submit((struct io_uring_sqe){.opcode = IORING_OP_NOP});
    REQUIRE(!complete());
    churn();
    submit((struct io_uring_sqe){.opcode = IORING_OP_NOP});
    REQUIRE(!complete());
    complete_blocks(1);
}
