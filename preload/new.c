#include "preload/new.h"

#include "base/check.h"
#include "runtime/allocate.h"
#include "runtime/next.h"

/* The C++ library's own version tries malloc() again, calls the new-handler and throws. */
static NOINLINE void *new_slow(size_t bytes, size_t alignment, const char *name)
{
    void *block = alignment ? allocate_aligned(bytes, alignment) : allocate_slow(bytes, 0, false);
    if (block)
        return block;
    void *(*theirs)(size_t, size_t) = (void *(*)(size_t, size_t))next_find(name).start;
    if (!theirs)
        check_fail("operator new is out of memory, and no C++ library is loaded to say so");
    return theirs(bytes, alignment);
}

void *cxx_new(size_t bytes)
{
    void *block = allocate_fast(bytes);
    return LIKELY(block) ? block : new_slow(bytes, 0, "_Znwm");
}

void *cxx_new_aligned(size_t bytes, size_t alignment)
{
    return new_slow(bytes, alignment, "_ZnwmSt11align_val_t");
}

void cxx_delete(void *block)
{
    release(block);
}

void cxx_delete_aligned(void *block, size_t alignment)
{
    (void)alignment;
    release(block);
}
