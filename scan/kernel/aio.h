/* Kernel AIO. libaio goes through syscall(), so the pointers in each request are kept from its
 * submission until the program has fetched its event. Nothing here takes a lock. */
#pragma once

#include "scan/kernel/copies.h"
#include "scan/memory/mappings.h"

#include <linux/aio_abi.h>
#include <sys/uio.h>

void kernel_aio_add_context(aio_context_t context);

/* Before the request is submitted. It must be readable, and so must the vector, unless it is NULL.
 */
void kernel_aio_begin(aio_context_t context, const struct iocb *request,
                      const struct iovec *vector);
/* Once it was refused, or its event was fetched. */
void kernel_aio_end(aio_context_t context, uint64_t request, uint64_t data);

/* In a stop, after rings_begin(). */
void kernel_aio_copy(const struct mappings *mappings, struct kernel_copies *copies);
