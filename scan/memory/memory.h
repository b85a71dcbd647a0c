/* The program's memory, and what this folder knows of it. One thread drives it.
 *
 * [frozen] From memory_freeze() to memory_thaw(), which alone change the state, no thread of the
 * program runs, and a clone is born frozen. Only then is the list of mappings true, so only
 * then may memory be loaded in place or have its protection changed for a moment. */
#pragma once

#include "base/check.h"
#include "base/lock.h"
#include "base/own.h"
#include "scan/memory/mappings.h"

enum { MOST_UNCLONED = 256 };

enum memory_state { MEMORY_CHANGING, MEMORY_FROZEN };

/* A page that is not resident may still hold something: shared memory as soon as any swap is used,
 * and private memory only if some of that is ours. */
enum swap_use { SWAP_UNUSED, SWAP_HAS_OTHERS, SWAP_HAS_OURS };

typedef ARRAY_OF(struct range) range_list;

struct memory {
    struct world *world; /* takes the failures */
    struct range heap;   /* all that it may grow to */
    /* Visits the mapped parts of the heap, which are no roots. */
    void (*each_heap_range)(range_fn *visit, void *argument);
    /* With a shelf: whether the file that is mapped in the heap there is its own, and reading such
     * a range, unless the shelf declines. */
    bool (*is_shelved)(uintptr_t address);
    bool (*read_shelved)(struct range range, bytes_fn *visit, void *argument);
    enum memory_state state;
    /* The program is known to keep no pointers in the kernel, or in memory that it cannot write. */
    bool roots_are_writable;
    int unsearched_tid; /* a thread whose hidden pointers are of no use to the caller, or 0 */

    /* As of the latest stop. */
    int stopped_tid;     /* any thread that has the program's descriptors, or 0 */
    bool has_disk_files; /* the program has mapped one as shared, and could write to it */
    struct memory_layout {
        struct mappings mappings;
        struct range own[OWN_MAX_RANGES];
        size_t own_count;
    } layout;

    /* How to tell which pages were touched: scan/memory/pages.c. */
    int pagemap; /* or -1 */
    bool can_scan;
    bool residence_misleads; /* gVisor calls every page resident */
    enum swap_use swap;
    uint64_t free_swap_units;
    _Atomic bool trusted_private, trusted_shared; /* residence was taken to tell, of such memory */
    _Atomic size_t blind_bytes;
    range_list untouched; /* in address order, and as of this stop: scan/memory/stripes.h */

    struct lock read_lock; /* for unprotecting, and for `deferred` */
    range_list deferred;   /* could not be read while the program ran */

    /* scan/memory/written.c */
    struct {
        int userfaultfd;  /* or -1 */
        range_list roots; /* large ones, in address order */
        bool roots_listed, roots_armed;
    } tracking;

    /* scan/memory/clone.c */
    struct {
        int pid;
        struct clone_outcome *outcome;
        struct range missing[MOST_UNCLONED]; /* what earlier clones lacked, in address order */
        size_t missing_count;
        bool hopeless;
    } clone;
};

static inline bool memory_is_frozen(const struct memory *memory)
{
    return memory->state == MEMORY_FROZEN;
}

/* Finds out what this process may ask about its pages now. */
void memory_open(struct memory *memory);
/* After setuid(), /proc keeps a process from its own page tables. This makes it dumpable for as
 * long as opening them takes, during which another process of its user could attach to it. */
void memory_open_undumpable(struct memory *memory);
void memory_close(struct memory *memory);

/* Once every thread has stopped. Whatever it returns, thaw before they resume. */
reason memory_freeze(struct memory *memory, int stopped_tid, bool has_disk_files);
void memory_thaw(struct memory *memory);

/* While frozen: looks at the mappings again. */
reason memory_survey(struct memory *memory, bool detailed);

/* While frozen: the parts of the heap where a plain access could fault, if /proc shows them. */
bool memory_each_fragile(const struct memory *memory, range_fn *visit, void *argument);
