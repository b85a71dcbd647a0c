/* How much memory the process may still take. These functions open files, so call them in a task or
 * in a stop, one call at a time. */
#pragma once

#include "scan/memory/cgroup.h"

struct memory_limit {
    size_t limit_bytes;
    size_t used_bytes; /* by the whole cgroup, without the page cache that the kernel can drop */
};

/* Of our cgroup and its ancestors, version 1 or 2, the one with the least room left under its hard
 * or high limit. False where there is no limit, or none can be read. */
bool memory_limit_read(struct memory_limit *limit);

/* The same, for the cgroup at this place. */
bool memory_limit_read_at(const struct cgroup_place *place, struct memory_limit *limit);

/* The lesser of that room and the system's MemAvailable. SIZE_MAX where neither is known. */
size_t memory_available_bytes(void);
