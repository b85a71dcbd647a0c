/*
 * Groups root words into holders that a person would name: a variable, one frame of one thread, a
 * mapping. Strings are [clean-text].
 */
#pragma once

#include "format/snapshot_encoder.h"
#include "report/snapshot/snapshot.h"

/* Stacks are full of passing and stale copies of pointers. A block that a stronger holder reaches
 * is therefore credited to it alone, or a cache would belong to whoever last looked at it. The
 * weakest are libc's variables and frames, with their half-filled buffers and scratch registers. */
enum holder_strength {
    HOLDER_VARIABLE,
    HOLDER_MEMORY,
    HOLDER_THREAD,
    HOLDER_RUNTIME,
    HOLDER_STRENGTH_COUNT
};

/* A kind of root that the command adds to enum snapshot_root_kind. */
enum { ROOT_IGNORED = 1000 };

struct holder {
    uint32_t index; /* in the order of first use */
    enum holder_strength strength;
    const char *kind;
    const char *name;
    const char *lasting_name; /* without ids, lines or addresses, to compare two snapshots */
    struct symbol variable;   /* its name is null if there is none */
    uint64_t base;            /* what the offsets of its words count from; 0 if they mean nothing */
    uint64_t thread;
    const struct stack *frames; /* of the call that holds the words, or null */
    uint64_t own_bytes;         /* of a precise heap */
};

struct holders {
    struct table table; /* of struct holder */
    struct holder *latest_global;
};

struct holder *holders_get(struct holders *holders, struct snapshot *snapshot,
                           const struct snapshot_root *root);
