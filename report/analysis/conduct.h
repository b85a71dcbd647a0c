/*
 * What `check` learns of a program besides its leaks: bad calls to free, descriptors left open, and
 * how it used the heap. All zero is empty. Strings are [clean-text].
 */
#pragma once

#include "report/analysis/profile.h"

struct misuse {
    struct process process;
    const char *message;
    const char *test;                               /* or null */
    bool is_double_free;                            /* or else the pointer is no block's start */
    const struct stack *stacks[MISUSE_STACK_COUNT]; /* empty where unknown */
};

struct open_descriptor {
    struct process process;
    uint64_t number;
    const char *target;
    const char *test; /* or null */
    const struct stack *stack;
};

struct conduct {
    ARRAY(struct misuse) misuses;
    bool has_descriptors; /* they were looked for */
    ARRAY(struct open_descriptor) descriptors;
    bool has_heap_profile;
    struct process peak_process; /* the one with the highest peak */
    struct profile peak;         /* what it held then */
    struct profile allocated;    /* by all processes, freed or not; the most blocks first */
};

void conduct_add(struct conduct *conduct, struct snapshot *snapshot);
void conduct_finish(struct conduct *conduct);
void conduct_free(struct conduct *conduct);

/* What to call a misuse's stack, and why it is empty if so. Null if it does not apply. */
const char *conduct_stack_title(const struct misuse *misuse, enum misuse_stack which);
