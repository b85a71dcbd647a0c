/* The heap's mappings and pages as the kernel has them, for whoever moves them to a disk. These
 * open descriptors, and may be called while the program runs. */
#pragma once

#include "scan/memory/memory.h"

/* As the methods of the same names in base/world.h. */
reason extents_each(struct range within, extent_fn *visit, void *argument,
                    struct mapping_count *count);
bool extents_each_present(struct memory *memory, struct range range, present_fn *visit,
                          void *argument);

/* While frozen: the parts of the heap that are not private, readable and writable. Gives a reason
 * if the kernel or a device may write to any page behind the mappings' back. */
reason extents_each_restless(const struct memory *memory, range_fn *visit, void *argument);
extern __attribute__((visibility("hidden"))) const char extents_kernel_writes[];
