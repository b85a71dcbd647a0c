/* The only pointers are in completions that the program has yet to take. The ring is idle. */
#include "ring.h"

int main(void)
{
    open_ring();
    for (int i = 0; i < BLOCKS; i++)
        submit(
            (struct io_uring_sqe){.opcode = IORING_OP_NOP, .user_data = (uintptr_t)make_block(i)});
    churn();
    complete_blocks(BLOCKS);
}
