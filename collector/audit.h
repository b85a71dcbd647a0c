/* The audit: condemning the blocks that a cycle would reclaim, and watching what becomes of them.
 *
 * A free, a realloc or a write proves that the program had a pointer which we could not see. A word
 * that points to a condemned block again proves nothing, as it may be stale. Reads go unseen, so
 * the verdict is never "safe". */
#pragma once

#include "collector/collector.h"

struct condemned {
    uintptr_t start;
    uint64_t digest : 63;
    uint64_t seen_again : 1;
};

/* All zero to begin with. The list belongs to whoever drives the collector. */
struct audit {
    ARRAY_OF(struct condemned) list;
    _Atomic uint64_t blocks, bytes; /* ever condemned */
    _Atomic uint64_t freed, written, seen_again;
    /* Told of each use that a cycle finds, in the stop. May be NULL. */
    void (*witness)(const struct slot *slot, const char *use);
};

/* In a stop, once marking is complete: looks for writes to the condemned blocks, then condemns
 * every white one. The stop is what lets it read protected pages, and see no block half freed. */
void audit_condemn(struct audit *audit, struct collector *collector);

/* The program has passed a condemned block to `function`. `caller` describes where from. */
void audit_add_use(struct audit *audit, const struct slot *slot, const char *function,
                   const char *caller);

void audit_print_verdict(const struct audit *audit, uint64_t cycles);
