/* The functions that map memory, or change what a mapping allows. */
#include "preload/wrap.h"

#include <sys/mman.h>
#include <sys/shm.h>

WRAP(void *, mmap, (void *, size_t, int, int, int, off_t), SYS_mmap)
WRAP(void *, mmap64, (void *, size_t, int, int, int, off_t), SYS_mmap)
WRAP(int, mprotect, (void *, size_t, int), SYS_mprotect)
WRAP(int, pkey_mprotect, (void *, size_t, int, int), SYS_pkey_mprotect)
WRAP(int, madvise, (void *, size_t, int), SYS_madvise)
WRAP(void *, shmat, (int, const void *, int), SYS_shmat)
WRAP(int, mlock, (const void *, size_t), SYS_mlock)
WRAP(int, mlock2, (const void *, size_t, unsigned), SYS_mlock2)
WRAP(int, mlockall, (int), SYS_mlockall)
