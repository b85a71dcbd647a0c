/* The functions that are defined as calls to others. A program may replace those others, so each
 * call goes through the symbol table. That is why this file is apart from their definitions, and is
 * built with semantic interposition. */
#include "preload/new.h"
#include "runtime/allocate.h"
#include "runtime/next.h"

#include <stdlib.h>

EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    return realloc(block, allocate_product(count, size));
}

ALIAS(__libc_reallocarray, reallocarray);

void *cxx_new_array(size_t bytes)
{
    return cxx_new(bytes);
}

void *cxx_new_array_aligned(size_t bytes, size_t alignment)
{
    return cxx_new_aligned(bytes, alignment);
}

void cxx_delete_array(void *block)
{
    cxx_delete(block);
}

void cxx_delete_array_aligned(void *block, size_t alignment)
{
    cxx_delete_aligned(block, alignment);
}

/* Each of these takes a block, then some of a size, an alignment and std::nothrow. */
#define DELETE_FORM(symbol, call) \
    EXPORT void symbol(void *block, size_t second, size_t third); \
    void symbol(void *block, size_t second, size_t third) \
    { \
        (void)second, (void)third; \
        call; \
    }

DELETE_FORM(_ZdlPvm, cxx_delete(block))
DELETE_FORM(_ZdaPvm, cxx_delete_array(block))
DELETE_FORM(_ZdlPvRKSt9nothrow_t, cxx_delete(block))
DELETE_FORM(_ZdaPvRKSt9nothrow_t, cxx_delete_array(block))
DELETE_FORM(_ZdlPvmSt11align_val_t, cxx_delete_aligned(block, third))
DELETE_FORM(_ZdaPvmSt11align_val_t, cxx_delete_array_aligned(block, third))
DELETE_FORM(_ZdlPvSt11align_val_tRKSt9nothrow_t, cxx_delete_aligned(block, second))
DELETE_FORM(_ZdaPvSt11align_val_tRKSt9nothrow_t, cxx_delete_array_aligned(block, second))

/* These call a form that throws, and catch, which only C++ can do. So they are the C++ library's
 * own, if there is one. It is not looked up again, as libstdc++ cannot be unloaded. */
#define NOTHROW_FORM(symbol, alignment) \
    EXPORT void *symbol(size_t bytes, size_t second, size_t third); \
    void *symbol(size_t bytes, size_t second, size_t third) \
    { \
        static _Atomic uintptr_t theirs; \
        if (!theirs) \
            theirs = next_find(#symbol).start; \
        if (!theirs) \
            return allocate_aligned(bytes, alignment); \
        return ((__typeof__(&(symbol)))theirs)(bytes, second, third); \
    }

NOTHROW_FORM(_ZnwmRKSt9nothrow_t, 0)
NOTHROW_FORM(_ZnamRKSt9nothrow_t, 0)
NOTHROW_FORM(_ZnwmSt11align_val_tRKSt9nothrow_t, second)
NOTHROW_FORM(_ZnamSt11align_val_tRKSt9nothrow_t, second)
