/* Living beside glibc's own allocator, which a library that is opened with RTLD_DEEPBIND finds
 * before ours. */
#include "runtime/next.h"

#include <errno.h>
#include <malloc.h>

struct mallinfo __libc_mallinfo(void);

/* It sets itself up at its first call, without a lock: starting a thread allocates, so it counts on
 * that call coming before there are two. This one takes no memory, and no other allocator has it.
 */
__attribute__((constructor)) static void set_up_glibcs_allocator(void)
{
    int saved_errno = errno;
    NEXT(__libc_mallinfo)();
    errno = saved_errno;
}
