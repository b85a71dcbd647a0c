/* The functions that map memory, or change what a mapping allows. */
#include "preload/protection.h"
#include "preload/wrap.h"

#include <sys/mman.h>

static long attempt_mmap(const struct system_call *call)
{
    protection_note_call(SYS_mmap, call->arguments);
    return (long)NEXT(mmap)(WRAP_LOADS(void *, size_t, int, int, int, off_t));
}

WRAP_WITH(void *, mmap, (void *, size_t, int, int, int, off_t),
          WRAP_MAKE(attempt_mmap, SYS_mmap, a, b, c, d, e, f))
EXPORT extern __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));
