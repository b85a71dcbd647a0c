/* The operator vouches for a ring that is never idle. */
#include "cycles.h"
#include "ring.h"

int main(int count, char **arguments)
{
    (void)count;
    restart_with("rings=trust", arguments);
    open_ring();
    submit((struct io_uring_sqe){
        .opcode = IORING_OP_POLL_ADD, .fd = eventfd(0, 0), .poll_events = POLLIN});
    churn();
    require_no_skips();
}
