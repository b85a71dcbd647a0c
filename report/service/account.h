/* Where all of a process's resident memory is. The parts that are known add up to the total. */
#pragma once

#include "report/service/service.h"

enum part {
    PART_LIVE,
    PART_LOST,
    PART_UNEXAMINED, /* blocks that may be either */
    PART_FREE,
    PART_OWN,
    PART_STACKS,
    PART_OTHER_ANONYMOUS, /* the program's own mappings, other allocators, written data of files */
    PART_UNATTRIBUTED,    /* anonymous memory that could not be told apart */
    PART_FILES,
    PART_SHARED,
    PART_COUNT,
};

/* Any of these may be UNKNOWN. */
struct account {
    uint64_t resident_bytes;
    uint64_t bytes[PART_COUNT];
    uint64_t swapped_bytes, descriptors;
    uint64_t age_ns; /* of the figure for live blocks */
};

/* `lost_bytes` is what the snapshot's graph shows to be lost, or UNKNOWN. */
struct account account_of(const struct snapshot *snapshot, uint64_t lost_bytes);
/* The sum, in which a page that processes share counts for each. Members that ended in good order
 * are left out, but for the last if all did. */
struct account account_of_service(const struct service *service);

/* As in JSON and metrics, and for people. */
const char *account_part_key(enum part part);
const char *account_part_label(enum part part);
