/* Sites: the distinct stacks that allocated, each with what the collector has reclaimed from it.
 *
 * Any thread may add a site at any time. Only a cycle writes the totals. */
#pragma once

#include "format/snapshot_format.h"
#include "scan/unwind/rules.h"

/* 0 stands for every block whose stack is not known. */
typedef uint32_t site_id;

struct stack {
    uint32_t count;
    uint32_t frames[SNAPSHOT_MAX_FRAMES]; /* ids of unwind rules, innermost first */
};

struct loss {
    uint64_t blocks, bytes, estimated_blocks, estimated_bytes;
    uint64_t cycles; /* how many of the blocks headed one */
};

enum loss_kind { LOSS_DIRECT, LOSS_INDIRECT, LOSS_KIND_COUNT };

struct site_amount {
    uint64_t blocks, bytes;
};

/* inspect/heap_profile.c's. */
struct site_use {
    struct site_amount allocated, held, at_peak;
    uint64_t peak_count;
};

/* The samples that are still allocated. */
struct holding {
    uint64_t blocks, bytes, weight, estimated_bytes;
};

struct site {
    struct holding held; /* under inspect_lock */
    union {
        struct loss reclaimed[LOSS_KIND_COUNT];
        struct site_use use; /* under the check, which reclaims nothing */
    };
    /* Blocks whose kind was worked out. The others are shared out in the same proportion. */
    uint64_t classified[LOSS_KIND_COUNT];
    uint32_t described_in;          /* the serial number of the last snapshot that has it */
    _Atomic uint8_t watched_blocks; /* inspect/notes.c counts them */
    bool in_loader;                 /* ld.so made the call */
};

/* Returns 0 when memory is exhausted. Once the table is large, it may shorten a new stack. */
site_id sites_add(struct stack *stack);

struct site *sites_at(site_id id);
size_t sites_frame_count(site_id id);
const struct unwind_rule *sites_frame(site_id id, size_t index);

/* Visits every site but 0. */
void sites_each(void (*visit)(void *argument, site_id id), void *argument);
