#include "scan/memory/probe.h"

#include "base/os.h"

#include <sys/mman.h>

#define CANNOT_PROBE "/proc is missing and the mappings cannot be probed"
/* The usual vm.mmap_min_addr. */
#define LOWEST_ADDRESS (64 * KIB)

/* 0 if nothing is mapped in the range, -EEXIST if anything is. */
static long try_to_map(struct range range)
{
    long result = os_call(SYS_mmap, range.start, range_bytes(range), PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (result < 0)
        return result;
    os_call(SYS_munmap, result, range_bytes(range));
    return (uintptr_t)result == range.start ? 0 : -EINVAL;
}

/* The kernel looks for an overlap before it looks at any limit. */
static bool is_hole(long result)
{
    return result == 0 || result == -ENOMEM || result == -EAGAIN;
}

/* The stack lies near the top, which is a power of two or a page below one. */
static uintptr_t top_of_address_space(void)
{
    extern void *__libc_stack_end;
    uintptr_t top = (uintptr_t)2 << log2_floor((uintptr_t)__libc_stack_end);
    uintptr_t stack = align_down((uintptr_t)__libc_stack_end, os_page_bytes());
    for (int i = 0; i < 2; i++, top -= os_page_bytes())
        if (try_to_map((struct range){stack, top}) == -EEXIST)
            return top;
    return 0;
}

/* False if the list is full. */
static bool add(struct mappings *mappings, struct range range)
{
    __auto_type list = &mappings->list;
    if (list->count && list->items[list->count - 1].range.end == range.start)
        list->items[list->count - 1].range.end = range.end;
    else if (list->count < list->capacity)
        list->items[list->count++] = (struct mapping){
            .range = range, .kind = MAPPING_UNKNOWN, .protection = PROT_READ, .name = ""};
    else
        return false;
    return true;
}

reason probe_mappings(struct mappings *mappings)
{
    uintptr_t top = top_of_address_space(), at = LOWEST_ADDRESS;
    size_t page = os_page_bytes();
    mappings->list.count = 0;
    /* The step doubles after each range that is all mapped or all free, and halves otherwise. */
    for (size_t step = page; top && at < top;) {
        struct range range = {at, at + min_size(step, top - at)};
        long mapped = os_call(SYS_msync, range.start, range_bytes(range), MS_ASYNC);
        long vacant = mapped == -ENOMEM ? try_to_map(range) : -EEXIST;
        if (mapped == 0 && !add(mappings, range)) {
            /* [no-own-changes] */
            if (!array_reserve(&mappings->list, 1))
                return "no memory is left for the list of mappings";
            mappings->list.count = 0;
            at = LOWEST_ADDRESS;
        } else if (mapped == 0 || is_hole(vacant)) {
            at = range.end;
            step *= 2;
        } else if (mapped == -ENOMEM && vacant == -EEXIST && range_bytes(range) > page) {
            step = align_up(range_bytes(range) / 2, page);
        } else {
            return CANNOT_PROBE;
        }
    }
    return top ? NULL : CANNOT_PROBE;
}
