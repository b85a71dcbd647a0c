/* The only pointer is in a request of kernel AIO that was set up and submitted without libc.
 * max-rss: none (a collector may stand down here, but not damage a block or hang) */
#include "filter.h"
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/eventfd.h>

NOINLINE static void submit(aio_context_t context, int fd)
{
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_POLL,
                           .aio_fildes = fd,
                           .aio_buf = POLLIN,
                           .aio_data = (uintptr_t)make_block(4)},
                *list = &request;
    if (bare_call(SYS_io_submit, (long)context, 1, (long)&list, 0) != 1)
        skip("kernel AIO");
}

int main(void)
{
    aio_context_t context = 0;
    int trigger = eventfd(0, 0);
    bare_call(SYS_io_setup, 1, (long)&context, 0, 0);
    submit(context, trigger);
    churn();
    struct io_event event;
    REQUIRE(eventfd_write(trigger, 1) == 0 &&
            syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) == 1);
    check_and_free((void *)event.data, 4);
}
