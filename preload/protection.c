#include "preload/protection.h"

#include "base/os.h"
#include "runtime/next.h"
#include "runtime/runtime.h"

#include <sys/mman.h>

enum { ADVICE_GUARD_INSTALL = 102 /* Linux 6.13 */ };

static void note_advice(uintptr_t address, int advice)
{
    if (advice == ADVICE_GUARD_INSTALL)
        runtime_guard_installed(address);
    if (advice == ADVICE_GUARD_INSTALL || advice == MADV_DONTFORK || advice == MADV_WIPEONFORK ||
        advice == MADV_DONTDUMP)
        runtime_pages_altered(address);
}

void protection_note_call(long number, const long arguments[6])
{
    if (number == SYS_madvise)
        note_advice((uintptr_t)arguments[0], (int)arguments[2]);
    else if (number == SYS_mprotect || number == SYS_pkey_mprotect ||
             (number == SYS_mmap && (arguments[3] & MAP_FIXED)))
        runtime_pages_altered((uintptr_t)arguments[0]);
}

EXPORT int mprotect(void *address, size_t bytes, int protection)
{
    runtime_pages_altered((uintptr_t)address);
    return NEXT(mprotect)(address, bytes, protection);
}

EXPORT int pkey_mprotect(void *address, size_t bytes, int protection, int key)
{
    runtime_pages_altered((uintptr_t)address);
    return NEXT(pkey_mprotect)(address, bytes, protection, key);
}

EXPORT int madvise(void *address, size_t bytes, int advice)
{
    note_advice((uintptr_t)address, advice);
    return NEXT(madvise)(address, bytes, advice);
}
