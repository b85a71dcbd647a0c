/* Telling the blocks of a cycle's garbage that were lost directly from those lost with them.
 *
 * A block is lost indirectly if another lost block leads to it, and one block of each lost cycle is
 * left as its head. It reads all the garbage, between marking and sweeping. */
#pragma once

#include "inspect/samples.h"

struct garbage {
    uint64_t blocks, bytes;
};

static inline unsigned garbage_class_of(size_t slot_bytes)
{
    return sample_class_of(slot_bytes - 1);
}

/* All zero before it runs. */
struct classifier {
    struct garbage indirect[SAMPLE_CLASS_COUNT];

    struct pointer_finder finder;
    uint8_t *roles; /* one for each mark */
    ARRAY_OF(struct range) pending;
    ARRAY_OF(struct range) leaders; /* the heads that point to a lost block, in the order found */
    uint64_t deadline_ns, searched_blocks;
    bool found_cycle, abandoned;
};

/* False if the deadline passed or memory ran out, and then nothing is known. */
bool classifier_run(struct classifier *classifier, struct collector *collector,
                    uint64_t deadline_ns);
bool classifier_is_indirect(const struct classifier *classifier, uintptr_t block);
bool classifier_heads_cycle(const struct classifier *classifier, uintptr_t block);
/* Whether it ran or not. */
void classifier_release(struct classifier *classifier);
