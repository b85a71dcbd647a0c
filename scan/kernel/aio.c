#include "scan/kernel/aio.h"

#include "base/os.h"
#include "base/proc_text.h"
#include "scan/kernel/handed.h"
#include "scan/kernel/rings.h"

/* An event names its request only by address and data, which several in flight may share. So those
 * that hash alike form a group, whose pointers are kept until all of it has ended. */
enum { GROUP_BITS = 14, MOST_VALUES = 1 << 16, SMALLEST_PAGE_BYTES = 4096 };

/* The low half counts requests. The high half counts the values since there were none. */
static _Atomic uint64_t groups[1 << GROUP_BITS];
static _Atomic bool was_used, missed_a_request;

static const char unknown[] = "kernel AIO has requests in flight that we cannot follow";

static uint32_t group_of(aio_context_t context, uint64_t request, uint64_t data)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    return (uint32_t)(((context * odd + request) * odd + data) * odd >> (64 - GROUP_BITS));
}

void kernel_aio_add_context(aio_context_t context)
{
    handed_swap(HANDED_AIO_CONTEXT, 0, (uint32_t)(context / SMALLEST_PAGE_BYTES), context);
}

static void keep(uint32_t group, uint64_t value)
{
    if (value <= UINT32_MAX || groups[group] >> 32 > MOST_VALUES)
        return;
    uint32_t serial = (uint32_t)(atomic_fetch_add(&groups[group], (uint64_t)1 << 32) >> 32);
    handed_swap(HANDED_AIO_VALUE, group, serial, value);
}

void kernel_aio_begin(aio_context_t context, const struct iocb *request, const struct iovec *vector)
{
    uint32_t group = group_of(context, (uintptr_t)request, request->aio_data);
    was_used = true;
    groups[group]++;
    keep(group, (uintptr_t)request);
    keep(group, request->aio_data);
    keep(group, request->aio_buf);
    for (size_t i = 0; vector && i < request->aio_nbytes; i++)
        keep(group, (uintptr_t)vector[i].iov_base);
}

void kernel_aio_end(aio_context_t context, uint64_t request, uint64_t data)
{
    _Atomic uint64_t *group = &groups[group_of(context, request, data)];
    uint64_t old = *group;
    while (old && !atomic_compare_exchange_weak(group, &old, (uint32_t)old > 1 ? old - 1 : 0))
        continue;
    if (!old)
        missed_a_request = true;
}

/* Asks for no events. A fork hands down the mapping, but not the context. */
static bool is_alive(uint64_t context)
{
    struct timespec no_wait = {0};
    return os_call(SYS_io_getevents, context, 0, 0, NULL, &no_wait) != -EINVAL;
}

static bool count_if_alive(void *count, uint32_t major, uint64_t context)
{
    (void)major;
    return is_alive(context) && ++*(size_t *)count;
}

static bool copy_if_in_flight(void *copies, uint32_t group, uint64_t value)
{
    if (!groups[group])
        return false;
    rings_set_busy(copies, groups[group] >> 32 > MOST_VALUES ? unknown : NULL);
    kernel_copies_add_word(copies, value, "AIO request");
    return true;
}

void kernel_aio_copy(const struct mappings *mappings, struct kernel_copies *copies)
{
    for (size_t i = 0; i < mappings->list.count; i++) {
        uintptr_t context = mappings->list.items[i].range.start;
        if (proc_text_starts(mappings->list.items[i].name, "/[aio]") && is_alive(context) &&
            handed_get(HANDED_AIO_CONTEXT, 0, (uint32_t)(context / SMALLEST_PAGE_BYTES)) != context)
            rings_set_busy(copies, unknown);
    }
    size_t contexts = 0;
    bool is_whole = handed_each(HANDED_AIO_CONTEXT, count_if_alive, &contexts);
    if (!contexts && atomic_exchange(&was_used, false))
        for (size_t i = 0; i < COUNT_OF(groups); i++)
            groups[i] = 0;
    if (!handed_each(HANDED_AIO_VALUE, copy_if_in_flight, copies) || !is_whole ||
        (contexts && missed_a_request))
        rings_set_busy(copies, unknown);
}
