/*
 * Everything in a snapshot but the graph: the process, its statistics, modules and allocation
 * sites. format/snapshot_format.h explains the fields. Strings are [clean-text] unless marked raw.
 */
#pragma once

#include <sys/types.h>

#include "format/snapshot_format.h"
#include "report/support/message.h"
#include "report/support/table.h"
#include "report/symbols/binary.h"

struct amount {
    uint64_t bytes;
    uint64_t blocks;
};

static inline void amount_add(struct amount *total, struct amount more)
{
    total->bytes += more.bytes;
    total->blocks += more.blocks;
}

struct process {
    uint64_t pid;
    uint64_t parent_pid;
    uint64_t time_ns;
    uint64_t flags;
    uint64_t sample_bytes;
    const char *executable;
    const char *command_line;
    const char *test; /* under `check`: the one that started it, or null */
};

struct statistic {
    const char *name;
    const char *word; /* null for a counter */
    uint64_t number;
};

struct stall_bucket {
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t count;
};

struct stand_down {
    const char *reason;
    uint64_t cycles;
    bool holds;
};

struct module {
    uint64_t flags;
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    const char *build_id;
    const char *name;
    char *path; /* raw */
    bool searched;
    struct binary *binary;
};

struct site_frame {
    uint64_t module;
    uint64_t return_address;
};

struct site {
    size_t frame_count;
    struct site_frame *frames;
    const char *test;          /* that was marked at the time, or null */
    const struct stack *stack; /* null until symbols_site */
};

struct site_use {
    struct site *site;
    struct amount allocated;
    struct amount at_peak;
};

enum misuse_stack { MISUSE_CALL, MISUSE_FIRST_FREE, MISUSE_ALLOCATION, MISUSE_STACK_COUNT };

struct bad_call {
    const char *message; /* null if there was none */
    bool is_double_free;
    struct site *sites[MISUSE_STACK_COUNT];
};

struct descriptor {
    uint64_t number;
    struct site *site;
    const char *target;
};

struct reclaimed {
    struct site *site; /* null if not sampled */
    bool indirect;
    struct amount seen;
    struct amount estimate;
    uint64_t cycles;
};

struct precise_heap {
    uint64_t id;
    uint64_t used_bytes;
    uint64_t mapped_bytes;
    uint64_t collections;
    const char *name;
};

struct shelved {
    uint64_t start, end;
};

struct code_symbol {
    uint64_t module;
    uint64_t address;
    size_t stored_count;
    struct frame *stored;       /* from the file, without their module */
    const struct stack *frames; /* null until symbols_call */
};

struct snapshot {
    int fd;
    bool fresh;     /* taken by this command, so the binaries on disk are the process's */
    pid_t live_pid; /* 0 unless the process may still be running */
    struct process process;
    ARRAY(const char *) incomplete;
    ARRAY(struct statistic) statistics;
    ARRAY(struct stall_bucket) stalls;
    ARRAY(struct stand_down) stand_downs;
    ARRAY(struct reclaimed) reclaimed;
    ARRAY(struct precise_heap) precise_heaps;
    ARRAY(struct site_use) uses;
    ARRAY(struct descriptor) descriptors;
    struct bad_call bad_call;
    ARRAY(struct shelved) shelved;  /* by address, and no two overlap */
    ARRAY(struct symbol) variables; /* by address */
    ARRAY(char) suppressions;       /* raw, ending in a null byte */
    struct table modules;           /* id to struct module */
    struct table sites;             /* id to struct site */
    struct table code_symbols;      /* module id and address to struct code_symbol */
    struct table thread_names;      /* thread id to text */
    struct table mapping_names;     /* start to text */
};

/* Takes over the descriptor, which must be seekable. Call snapshot_free whatever the result. */
bool snapshot_read(struct snapshot *snapshot, int fd, struct failure *failure);
void snapshot_free(struct snapshot *snapshot);

/* These make an empty entry if there is none, since records may refer ahead. Site 0 is null. */
struct site *snapshot_site(struct snapshot *snapshot, uint64_t id);
struct code_symbol *snapshot_code_symbol(struct snapshot *snapshot, uint64_t module,
                                         uint64_t address);

/* 0 if there is no such counter. */
uint64_t snapshot_counter(const struct snapshot *snapshot, const char *name);

/* How much of a block is on the shelf, and not in RAM. */
uint64_t snapshot_shelved_bytes(const struct snapshot *snapshot, uint64_t start, uint64_t bytes);

const char *snapshot_precise_heap_label(const struct precise_heap *heap);

static inline bool snapshot_is_exact(const struct snapshot *snapshot)
{
    return snapshot->process.flags & SNAPSHOT_PROCESS_EXACT;
}
