/* Where the files of the process's memory cgroup lie, from the text of two files in /proc. */
#pragma once

#include "base/bits.h"

#include <limits.h>

struct cgroup_place {
    char path[PATH_MAX];
    size_t mount_length; /* of the start of the path: the highest ancestor that can be seen */
    bool is_version_1;
};

/* Takes the text of /proc/self/cgroup and of /proc/self/mountinfo. False if it is not mounted. */
bool cgroup_locate(const char *membership, const char *mounts, struct cgroup_place *place);
