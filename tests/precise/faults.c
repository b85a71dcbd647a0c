/* Failing twins of the three functions through which the library gets memory. The linker's --wrap
 * puts them in its way. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/precise/nodes.h"

__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(reallocarray) __real_reallocarray, __wrap_reallocarray;
__typeof__(mmap) __real_mmap, __wrap_mmap;

static unsigned fault_period;
static _Thread_local unsigned seed;
static size_t max_mapping_bytes = SIZE_MAX;

void faults_inject(unsigned period)
{
    fault_period = period;
}

void faults_limit_mappings(size_t bytes)
{
    max_mapping_bytes = bytes;
}

static bool fails(bool anyway)
{
    if (!anyway && (!fault_period || (unsigned)rand_r(&seed) % fault_period))
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return fails(false) ? NULL : __real_calloc(count, bytes);
}

void *__wrap_reallocarray(void *block, size_t count, size_t bytes)
{
    return fails(false) ? NULL : __real_reallocarray(block, count, bytes);
}

void *__wrap_mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (fails(bytes > max_mapping_bytes))
        return MAP_FAILED;
    return __real_mmap(start, bytes, protection, flags, file, offset);
}
