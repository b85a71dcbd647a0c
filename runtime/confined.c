#include "runtime/confined.h"

#include "base/os.h"
#include "runtime/next.h"
#include "scan/sandbox/filters.h"

#include <malloc.h>
#include <sys/mman.h>

static const long plain_mapping[6] = {0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                                      -1};
static const long no_arguments[6];

void confined_prepare(const struct sock_fprog *filter)
{
    if (!sandbox_filters_would_allow(filter, SYS_mmap, plain_mapping) &&
        sandbox_filters_would_allow(filter, SYS_brk, no_arguments) &&
        os_permits(SYS_brk, no_arguments)) {
        __typeof__(&free) release = NEXT(free);
        release(NEXT(malloc)(1));
    }
}

bool confined_to_brk(void)
{
    return !os_permits(SYS_mmap, plain_mapping) && os_permits(SYS_brk, no_arguments);
}

void *confined_allocate(size_t bytes, size_t alignment, bool zeroed)
{
    return zeroed ? NEXT(calloc)(1, bytes) : NEXT(memalign)(alignment, bytes);
}
