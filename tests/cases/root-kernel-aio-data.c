/* The only pointers are in the kernel, as the aio_data of pending io_submit requests. */
#include "case.h"
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/eventfd.h>

NOINLINE static void submit(aio_context_t context, int fd, int id)
{
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_POLL,
                           .aio_fildes = fd,
                           .aio_buf = POLLIN,
                           .aio_data = (uintptr_t)make_block(id)};
    struct iocb *list[] = {&request};
    if (syscall(SYS_io_submit, context, 1L, list) != 1)
        skip("IOCB_CMD_POLL");
}

int main(void)
{
    aio_context_t context = 0;
    int trigger = eventfd(0, 0);
    if (syscall(SYS_io_setup, BLOCKS, &context) != 0)
        skip("kernel AIO");
    for (int i = 0; i < BLOCKS; i++)
        submit(context, trigger, i);
    churn();
    REQUIRE(eventfd_write(trigger, 1) == 0);
    for (int i = 0; i < BLOCKS; i++) {
        struct io_event event;
        REQUIRE(syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) == 1);
        check_and_free((void *)event.data, block_id((void *)event.data));
    }
    /* What has been fetched is no longer kept. */
    for (int i = 0; i < 512; i++) {
        struct iocb request = {.aio_lio_opcode = IOCB_CMD_POLL,
                               .aio_fildes = trigger,
                               .aio_buf = POLLIN,
                               .aio_data = (uintptr_t)written_block(MB)},
                    *list = &request;
        REQUIRE(syscall(SYS_io_submit, context, 1L, &list) == 1);
        REQUIRE(syscall(SYS_io_getevents, context, 1L, 1L, &(struct io_event){0}, NULL) == 1);
    }
}
