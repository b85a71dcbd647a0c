/* What the file behind a mapping is. Its path does not tell: /dev holds mounts of tmpfs and
 * hugetlbfs beside the devices, and those may be mounted anywhere else. */
#pragma once

#include "scan/memory/mappings.h"

/* As mappings_load(), but with devices and files in memory told from files on disk. */
reason mapped_files_load(struct mappings *mappings, bool detailed);

/* Whether another process may truncate it. That takes even the private copies of its pages. */
bool mapped_files_may_shrink(const struct mappings *mappings, const struct mapping *mapping);
