/* What a thread can afford to zero as memory changes owner.
 *
 * An old pointer in a reused block hides garbage for as long as that block lives. But zeroing makes
 * malloc and free several times slower, so it is paid for out of a credit. Time earns some, which
 * is all that a quiet program needs and costs a busy one under a hundredth. Growth earns more,
 * since only a heap that grows can be hiding garbage, and a known leak earns much for as long as it
 * runs. */
#pragma once

#include "collector/heap/heap.h"

struct scrub_credit {
    size_t bytes;
    uint64_t earned_at_ns;
    size_t cycle, leak_paid_to_bytes;
};

/* The first thread starts with some, since what a program allocates first tends to stay. */
struct scrub_credit scrub_open_credit(bool is_first);

/* For the time and the leak since the last call, and for untouched memory that the heap took. */
void scrub_earn(const struct heap *heap, struct scrub_credit *credit, size_t grown_bytes);

/* Whether to zero this many bytes. */
bool scrub_spend(const struct heap *heap, struct scrub_credit *credit, size_t bytes);

/* Whether few blocks of this size have come from this place in the code and the stack. Such a block
 * is likely to be a buffer that stays, and is worth zeroing whatever the credit. */
bool scrub_is_rare(uintptr_t pc, uintptr_t sp, size_t bytes);
