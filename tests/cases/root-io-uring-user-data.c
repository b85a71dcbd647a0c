/* The only pointers are in the kernel, as the user_data of pending io_uring requests.
 * max-rss: none (a collector may stand down here, but not damage a block or hang) */
#include "ring.h"

int main(void)
{
    int trigger = eventfd(0, 0);
    open_ring();
    for (int i = 0; i < BLOCKS; i++)
        submit((struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
                                     .fd = trigger,
                                     .poll_events = POLLIN,
                                     .user_data = (uintptr_t)make_block(i)});
    churn();
    REQUIRE(eventfd_write(trigger, 1) == 0);
    complete_blocks(BLOCKS);
}
