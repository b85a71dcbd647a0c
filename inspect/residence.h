/* Where the process's resident memory is. The program runs meanwhile, so the figures are of
 * slightly different moments. Call these in a task or a job: they open files and need stack. */
#pragma once

#include "format/kernel_counters.h"
#include "inspect/subject.h"

/* The kernel's own totals. All zero, and not `known`, without /proc. */
struct residence {
    bool known;
    uint64_t bytes[KERNEL_COUNTER_COUNT];
};

struct residence residence_read(void);

static inline uint64_t residence_total(const struct residence *residence)
{
    return residence->bytes[KERNEL_ANONYMOUS] + residence->bytes[KERNEL_FILES] +
           residence->bytes[KERNEL_SHARED];
}

/* The totals, the parts of them that only we can tell, and the number of descriptors. Whatever
 * cannot be measured is left out. */
void residence_describe(struct snapshot_encoder *encoder, const struct subject *subject,
                        const struct residence *residence);
