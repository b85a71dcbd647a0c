/* The real process as a world. One thread drives it, from process_begin() to process_end(). */
#pragma once

#include "base/lock.h"
#include "base/own.h"
#include "base/task.h"
#include "scan/memory/mappings.h"
#include "scan/threads/stop.h"

enum { MOST_HELPERS = 15, MOST_UNCLONED = 256 };

typedef ARRAY_OF(struct range) range_list;

/* Memory that is no ordinary root. With a tid it is that thread's live stack; otherwise no root. */
struct claim {
    struct range range;
    int tid;
};

struct process {
    struct world world;

    struct range heap; /* all that it may grow to */
    /* Visits the mapped parts of the heap, which are no roots. */
    void (*each_heap_range)(range_fn *visit, void *argument);
    /* The program has put guard regions in the heap, which the mappings do not show. */
    _Atomic bool heap_has_guards;

    int pid;                                /* the program's, also in the clone */
    const struct stopped_thread *requester; /* or NULL */
    bool frozen;                            /* in a stop, or in the clone */

    /* As of the latest stop. */
    struct stopped_world stopped;
    struct mappings mappings;
    struct range own[OWN_MAX_RANGES];
    size_t own_count;
    ARRAY_OF(struct claim) claims;
    ARRAY_OF(struct stopped_thread) by_thread_pointer;

    /* How to tell which pages were touched: scan/memory/pages.c. */
    struct {
        int pagemap; /* or -1 */
        bool can_scan;
        bool swapping; /* then a page that is not resident may still hold something */
        _Atomic size_t blind_bytes;
        _Atomic bool trusted_residence;
    } pages;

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

    struct task helpers[MOST_HELPERS];
};

/* From a constructor. */
void process_init(struct process *process, struct range heap,
                  void (*each_heap_range)(range_fn *, void *));

/* Around each use of the world, on the thread that drives it. */
void process_begin(struct process *process, const struct stopped_thread *requester);
void process_end(struct process *process);

/* Looks at the mappings again, in a stop or in the clone. */
reason process_survey(struct process *process, bool detailed);

static inline struct process *process_of(struct world *world)
{
    return (struct process *)world;
}
