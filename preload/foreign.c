/* Living beside glibc's own allocator, which a library that is opened with RTLD_DEEPBIND finds
 * before ours. Its blocks reach our free(), and ours would reach its. */

#include "runtime/next.h"

#include <malloc.h>
#include <stdlib.h>
