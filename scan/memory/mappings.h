/* The process's mappings, from /proc. */
#pragma once

#include "base/array.h"
#include "base/world.h"

enum mapping_kind {
    MAPPING_ANONYMOUS,     /* private */
    MAPPING_PRIVATE_FILE,  /* only the pages that were written can hold pointers */
    MAPPING_SHARED_MEMORY, /* anonymous, memfd, System V, or a file on tmpfs or hugetlbfs */
    MAPPING_SHARED_FILE,
    MAPPING_DEVICE,  /* or the kernel's own, such as [vvar]: no root */
    MAPPING_UNKNOWN, /* found by probing: a run of mappings of any kinds and protections */
};

struct mapping {
    struct range range;
    enum mapping_kind kind;
    int protection;
    uint64_t offset, device, inode;
    const char *name; /* as /proc shows it, or "" */
    bool is_huge;     /* shared memory from hugetlbfs */
    /* Known only from a detailed load. */
    bool never_written; /* it has no private page, resident or swapped */
    bool partly_swapped;
    bool wiped_on_fork;
};

struct mappings {
    ARRAY_OF(struct mapping) list; /* in address order */
    ARRAY_OF(char) text;
    bool from_proc;
};

/* Replaces the contents, with nothing if /proc will not say. Call it in a stop or in the clone.
 * Details cost a walk of the page tables. It maps and unmaps none of our own memory after it has
 * seen the mappings. */
reason mappings_load(struct mappings *mappings, bool detailed);

/* The first mapping that ends above the address, or NULL. */
const struct mapping *mappings_from(const struct mappings *mappings, uintptr_t address);

/* Parses one zero-ended line of a maps file. The name points into the line. */
bool mappings_parse_line(const char *line, struct mapping *mapping);
