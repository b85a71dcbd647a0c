/* The program has an io_uring and a kernel AIO context, with nothing in flight.
 * max-rss: 48 */
#include "ring.h"
#include <linux/aio_abi.h>

int main(void)
{
    aio_context_t context = 0;
    open_ring();
    if (syscall(SYS_io_setup, 8, &context) < 0)
        skip("kernel AIO");
    for (int i = 0; i < 300000; i++)
        written_block(1000);
}
