/* The audit's evidence: the uses of condemned blocks, by the stacks of the allocation and the use.
 * Any thread may add to it at any time, also in a stop. Only the first few kinds are kept. */
#pragma once

#include "inspect/sites.h"

enum { EVIDENCE_MOST_KINDS = 12 };

struct evidence {
    const char *use;                   /* a static word, such as "free" or "write" */
    site_id allocation_site, use_site; /* 0 if unknown */
    uint64_t block_bytes;              /* of the first */
    uint64_t count;
};

/* Returns whether it is of a new kind, and was kept. */
bool evidence_add(struct evidence evidence);

/* Returns how many it copied. */
size_t evidence_copy(struct evidence copies[EVIDENCE_MOST_KINDS]);

/* In the child of a fork. */
void evidence_forget(void);
