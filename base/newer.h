/* What the headers of Linux 4.18 and glibc 2.28 lack, so that the project builds with them. Every
 * call that came since has the same number on every CPU. */
#pragma once

#include <features.h>
#include <stddef.h>
#include <sys/syscall.h>

#ifndef SYS_io_uring_enter
#define SYS_io_uring_setup 425
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

/* Spelt as the newer headers spell them, which may come later. */
#ifndef MADV_PAGEOUT
#define MADV_COLD 20
#define MADV_PAGEOUT 21
#endif
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

#if !__GLIBC_PREREQ(2, 33)
struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};
__attribute__((visibility("default"))) struct mallinfo2 mallinfo2(void);
#endif

/* Flags, under names that no header will come to define. */
enum {
    NEWER_CLOSE_RANGE_UNSHARE = 2,
    NEWER_IORING_ENTER_EXT_ARG = 8,
    NEWER_SECCOMP_NEW_LISTENER = 8,
    NEWER_UFFD_USER_MODE_ONLY = 1,
};
