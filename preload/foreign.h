/* Living beside glibc's own allocator, which a library that is opened with RTLD_DEEPBIND finds
 * before ours. Its blocks reach our free(), and ours would reach its. */
#pragma once

#include <stddef.h>

/* For a block that is not in our heap. */
void foreign_free(void *block);
void *foreign_realloc(void *block, size_t bytes);
size_t foreign_usable_bytes(void *block);
