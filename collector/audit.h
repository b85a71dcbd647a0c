/* The audit: condemning the blocks that a cycle would reclaim, and watching what becomes of them.
 *
 * A free, a realloc, a write or a read proves that the program had a pointer which we could not
 * see. A word that points to a condemned block again proves nothing, as it may be stale.
 *
 * Pages that hold nothing but condemned blocks go on the shelf, where any touch shows. Elsewhere a
 * digest shows writes, and reads go unseen. So the verdict says how much was watched. */
#pragma once

#include "collector/collector.h"

struct condemned {
    uintptr_t start;
    size_t watched_bytes; /* on the shelf, and so not in the digest */
    uint64_t digest : 63;
    uint64_t seen_again : 1;
};

/* All zero to begin with. The list belongs to whoever drives the collector. */
struct audit {
    ARRAY_OF(struct condemned) list;
    _Atomic uint64_t blocks, bytes; /* ever condemned */
    _Atomic uint64_t watched_bytes; /* of those */
    _Atomic uint64_t freed, written, read, seen_again;
    bool is_blind;  /* the last cycle could not see which pages came back */
    bool is_ending; /* no cycle will follow, so nothing more can be watched */
    /* Told of each use that a cycle finds, in the stop. May be NULL. */
    void (*witness)(const struct slot *slot, const char *use);
};

/* In a stop, once marking is complete: looks for uses of the condemned blocks, condemns
 * every white one, and shelves them. The stop is what lets it read protected pages, and see no
 * block half freed. */
void audit_condemn(struct audit *audit, struct collector *collector);

/* The program has passed a condemned block to `function`. `caller` describes where from. */
void audit_add_use(struct audit *audit, const struct slot *slot, const char *function,
                   const char *caller);

static inline bool audit_has_evidence(const struct audit *audit)
{
    return audit->freed || audit->written || audit->read;
}

/* The condemned bytes in which a read would have shown. */
uint64_t audit_watched_bytes(const struct audit *audit);

void audit_print_verdict(const struct audit *audit, uint64_t cycles);
