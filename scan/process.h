/* The real process as a world. One thread drives it, from process_begin() to process_end(). */
#pragma once

#include "base/task.h"
#include "scan/memory/memory.h"
#include "scan/threads/stop.h"

enum { MOST_HELPERS = 15 };

struct process {
    struct world world;
    struct memory memory;
    /* The program has put guard regions in the heap, which the mappings do not show. */
    _Atomic bool heap_has_guards;
    /* The operator allows what memory_open_undumpable() does. */
    bool may_be_dumpable;
    /* Set after process_begin() by a job that need not know where in a pool a pointer lies. */
    bool reads_ahead;
    size_t read_ahead_bytes;
    const struct stopped_thread *requester; /* or NULL */
    struct stopped_world stopped;           /* as of the latest stop */
    struct task helpers[MOST_HELPERS];
};

/* From a constructor. */
void process_init(struct process *process, struct range heap,
                  void (*each_heap_range)(range_fn *, void *));

/* Around each use of the world, on the thread that drives it. */
void process_begin(struct process *process, const struct stopped_thread *requester);
void process_end(struct process *process);
