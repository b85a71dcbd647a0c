#include "runtime/calls/paging.h"

#include "runtime/shelving.h"

#include <sys/mman.h>

enum { POPULATE_READ = 22, POPULATE_WRITE = 23, DONTNEED_LOCKED = 24 };

/* These only hint, or undo what no shelved page has. */
static bool is_harmless(int advice)
{
    static const int harmless[] = {
        MADV_NORMAL, MADV_RANDOM,   MADV_SEQUENTIAL, MADV_WILLNEED,   MADV_HUGEPAGE,
        MADV_COLD,   MADV_PAGEOUT,  MADV_NOHUGEPAGE, MADV_KEEPONFORK, MADV_DOFORK,
        MADV_DODUMP, POPULATE_READ, POPULATE_WRITE,
    };
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (advice == harmless[i])
            return true;
    return false;
}

static long lock_all(const struct system_call *call, attempt_fn *attempt)
{
    long result = attempt(call);
    if (call->arguments[0] & MCL_CURRENT)
        shelving_after_locking_all();
    return result;
}

long paging_make(const struct system_call *call, attempt_fn *attempt)
{
    if (call->number == SYS_mlockall)
        return WITHOUT_CYCLES(lock_all(call, attempt));
    const long *a = call->arguments;
    int advice = call->number == SYS_madvise ? (int)a[2] : -1;
    struct range pages =
        os_pages_around((struct range){(uintptr_t)a[0], (uintptr_t)a[0] + (size_t)a[1]});
    bool zeroes = advice == MADV_DONTNEED || advice == MADV_FREE || advice == DONTNEED_LOCKED;
    /* The kernel refuses a range that wraps, and advice that does not start at a page. */
    if (!a[1] || pages.end <= pages.start || (zeroes && pages.start != (uintptr_t)a[0]) ||
        is_harmless(advice) || (call->number == SYS_mmap && !(a[3] & MAP_FIXED)))
        return attempt(call);
    struct shelving_hold hold =
        shelving_before_call(pages, zeroes ? PAGES_ZEROED : PAGES_KEPT_AS_THEY_ARE);
    long result = hold.refused ? (errno = EAGAIN, -1) : attempt(call);
    shelving_release(hold);
    return result;
}
