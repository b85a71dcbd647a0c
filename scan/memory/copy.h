/* Copying the program's memory without faulting. */
#pragma once

#include "base/bits.h"

/* Returns how many bytes came before the first page that cannot be read. */
size_t copy_from(void *to, uintptr_t from, size_t bytes);

/* The same for a mapped file, which another process may truncate at any moment, so that only the
 * kernel may touch it. Negative if it will not. These two may open descriptors for a moment. */
long copy_from_file(void *to, uintptr_t from, size_t bytes);
/* The same for a device's memory, of which the kernel copies only what a program could write(). */
long copy_from_device(void *to, uintptr_t from, size_t bytes);

/* Whether the kernel does the copying. If not, each page is tested and then loaded, which is safe
 * only while nobody can unmap it in between. */
bool copy_is_atomic(void);
