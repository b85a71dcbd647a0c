/* The shelf of the one instance. Cycles use it in mode=shelve and mode=audit. The program's calls
 * hold their pages in every mode, since the mode may change while one is under way. */
#pragma once

#include "base/world.h"
#include "collector/heap/heap.h"
#include "format/options.h"

/* From the constructor. */
void shelving_start(void);
/* In a job, before the mode changes. A reason forbids that. */
reason shelving_set_mode(enum mode mode);

/* Brings the statistics of the shelf up to date, unless the collector is busy. */
void shelving_count(void);
/* Around a report too, so that what it reads is not taken for the program's doing. */
void shelving_count_in_job(void);

/* The chunks that a call of the program names, which stay as they are until the release. */
struct shelving_hold {
    size_t first, end;
    bool refused; /* the call would not do what it is meant to, and must fail with EAGAIN */
};

enum page_change {
    PAGES_KEPT_AS_THEY_ARE, /* they get a protection, a lock or advice that lasts */
    PAGES_ZEROED,
};

/* Before a call that works on a mapped file otherwise than it does on plain memory. */
struct shelving_hold shelving_before_call(struct range pages, enum page_change change);
void shelving_release(struct shelving_hold hold);

void shelving_after_locking_all(void);

/* As block_move(), which takes shelved pages along without reading them. */
void shelving_move(void *to, const struct slot *from, size_t bytes);
