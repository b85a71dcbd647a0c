/* A heap shrinks to a few scattered blocks, and its free memory goes back. In time the kernel fills
 * up each range that still asks for huge pages. MADV_COLLAPSE does the same at once.
 * max-rss: none */
#include "case.h"

#include <malloc.h>
#include <sys/syscall.h>

enum { COUNT = 128 * 1024, ONE_KEPT_IN = 1024, ADVICE_COLLAPSE = 25 };

static void *blocks[COUNT];

int main(void)
{
    if (!collector_entry)
        return 0;
    for (int i = 0; i < COUNT; i++)
        blocks[i] = written_block(1000);
    for (int i = 0; i < COUNT; i++)
        if (i % ONE_KEPT_IN)
            free(blocks[i]);
    malloc_trim(0);
    for (int i = 0; i < COUNT; i += ONE_KEPT_IN)
        syscall(SYS_madvise, (uintptr_t)blocks[i] & -(2 * MB), 2 * MB, ADVICE_COLLAPSE);
    if (usage_bytes(USAGE_RESIDENT) > 48 * MB)
        fail("%zu MB are resident", usage_bytes(USAGE_RESIDENT) / MB);
}
