/* Copies of what the kernel holds, gathered by whichever thread can read it, to be visited later
 * by the one that marks. One thread at a time. All zero is empty. */
#pragma once

#include "base/array.h"
#include "base/world.h"

struct kernel_copy {
    size_t start, end; /* offsets into the bytes */
    const char *name;
};

struct kernel_copies {
    ARRAY_OF(char) bytes;
    ARRAY_OF(struct kernel_copy) list;
    reason failure; /* the first thing that could not be copied */
};

/* Word-aligned room for the next copy. NULL, and a failure, when memory is exhausted. */
char *kernel_copies_reserve(struct kernel_copies *copies, size_t bytes);
/* Keeps the first bytes of that room. The name is a static string. */
void kernel_copies_commit(struct kernel_copies *copies, size_t bytes, const char *name);
void kernel_copies_add_word(struct kernel_copies *copies, uint64_t word, const char *name);
void kernel_copies_fail(struct kernel_copies *copies, reason why);

/* Visits the copies unless there was a failure, which it returns, and leaves the set empty. */
reason kernel_copies_drain(struct kernel_copies *copies, root_fn *visit, void *argument);
