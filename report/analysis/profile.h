/* Memory summed by allocation stack, across any number of processes. All zero is empty. */
#pragma once

#include "report/snapshot/graph.h"

/* Stands in for the stack of a profile's `unexplained`. */
#define PROFILE_UNEXPLAINED "[not sampled]"

struct group {
    const struct stack *stack; /* empty for the blocks that have none */
    bool indirect;
    bool known;               /* in the baseline */
    struct amount seen;       /* counted one by one */
    struct estimate estimate; /* with the unsampled blocks that those stand for */
    struct amount reclaimed;  /* the part of `seen` that is already gone */
    struct amount held;       /* lost indirectly through these blocks */
    uint64_t cycles;          /* how many of the blocks head a lost cycle */
    uint64_t address;         /* of one block that is still there, or 0 */
    size_t process;           /* the index of the first that has any */
    uint64_t process_count;
    ARRAY(struct share *) shares; /* of the marked tests: see report/analysis/tests.h */
    size_t latest_process;        /* so that each is counted once */
    size_t arrival;
};

struct profile {
    struct table table;
    ARRAY(struct group *) groups; /* after profile_sort: those with stacks and not `known` */
    struct amount total;          /* after profile_sort: exact, without the `known` */
    struct amount unexplained;    /* after profile_sort: what no estimate accounts for */
};

struct group *profile_group(struct profile *profile, const struct stack *stack, bool indirect);

/* Direct before indirect, and then the largest first, with what they hold. */
void profile_sort(struct profile *profile);
void profile_free(struct profile *profile);

/* The estimate in whole numbers, which is `seen` where every block has its stack. */
struct amount group_amount(const struct group *group);
bool group_is_estimate(const struct group *group);
