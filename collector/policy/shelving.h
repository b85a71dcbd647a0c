/* What goes on the shelf, and when. These are pure functions of numbers.
 *
 * A wrong answer costs a page fault or some RAM, and never data. */
#pragma once

#include "collector/policy/pace.h"

/* What one cycle does for the shelf. */
struct shelving_plan {
    struct headroom headroom;
    size_t wished_limit_bytes; /* limit=, or 0 */
    bool thorough;             /* the program asked for the cycle, so no amount is too small */
    bool skips_marking;        /* the cycle is only to make room */
};

/* Near a limit cycles come close together. Where they find nothing lost, most need not look. */
bool shelving_skips_marking(bool fruitful, size_t scanned_bytes, size_t grown_since_bytes);

struct pressure {
    bool watches;        /* the limit is near enough to find out which pages are in use */
    size_t excess_bytes; /* how much should go, of what is unused */
};

struct pressure shelving_pressure(struct shelving_plan plan, size_t resident_bytes);

/* Whether a stretch of memory counts as unused, given how much of it the program touched. */
bool shelving_is_unused(size_t resident_bytes, size_t touched_bytes);

/* A span of slots, as a cycle found it. */
struct census {
    size_t slots, lost_slots, live_slots;
    size_t pages, live_pages;
    bool closed;        /* it gives out no more slots */
    bool was_half_lost; /* at the previous cycle */
    size_t earlier_live_slots;
};

enum span_fate {
    FATE_OPEN,    /* its free slots are used, so it may yet fill up with lost blocks */
    FATE_CLOSED,  /* no new block goes there, so the live ones drain away */
    FATE_SHELVED, /* but for the pages that hold a live block */
};

enum span_fate shelving_fate(struct census census, bool thorough);

/* Whether a span's lost blocks lie among too many live ones to be shelved. */
bool shelving_is_stranded(size_t slots, size_t lost_slots, size_t live_slots);

/* The lost bytes of one size class. */
struct steering_figures {
    size_t stranded_bytes, earlier_stranded_bytes; /* now, and at the previous cycle */
    size_t steered_bytes;                          /* in spans of their own, thanks to steering */
};

/* Whether the class is worth a look at the stack of each request. */
bool shelving_steers(struct steering_figures figures);

/* How long a chunk stays in RAM once it has come back this many times. */
uint64_t shelving_stay_ns(unsigned returns);

/* Whether this much is worth a file, a sync and a stop. */
bool shelving_is_worthwhile(size_t bytes, size_t shelved_bytes, bool thorough);

struct disk_figures {
    size_t wished_limit_bytes; /* shelf_limit=, or SIZE_MAX */
    size_t taken_bytes;        /* by the shelf */
    size_t total_bytes, available_bytes;
};

/* How much more the shelf may write. */
size_t shelving_disk_room(struct disk_figures figures);

/* How many more mappings the shelf may make. Half of all stay the program's. */
size_t shelving_mapping_room(size_t most_mappings, size_t mappings);

/* Whether what is left of a file should move to a new one, so that the old one can go. */
bool shelving_file_is_wasteful(size_t file_bytes, size_t mapped_bytes);
/* Whether such files, which hold this much that nothing maps, are worth the work. */
bool shelving_repacks(size_t wasted_bytes, size_t taken_bytes, size_t wished_limit_bytes);
