/* For cases that mount file systems, where only they can see them. */
#pragma once

#include "case.h"
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

static inline void mount_privately(const char *source, const char *place, const char *type,
                                   unsigned long flags)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount(source, place, type, flags, NULL) != 0)
        skip("the right to mount");
}
