/* Control over the conservative collector, for programs that link or preload libtracegc.
 *
 * Any thread may call these at any time, but not from a signal handler. */
#ifndef TRACEGC_TRACEGC_H
#define TRACEGC_TRACEGC_H

#include <stddef.h>
#include <stdint.h>

#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The library's TRACEGC_VERSION. */
const char *tracegc_version(void);

/* Runs a whole cycle and waits for it. The statistics say whether it was skipped, and why. Does
 * nothing while the collector is paused or off. */
void tracegc_collect(void);

/* Once tracegc_pause() returns, nothing is reclaimed until its tracegc_resume(). Pauses nest. */
void tracegc_pause(void);
void tracegc_resume(void);

/* Scans the range as a root until it is removed, even if it lies in a block that is lost. All
 * ordinary memory is a root already. Returns 0, or -1 when memory is exhausted. */
int tracegc_add_roots(const void *start, size_t bytes);
/* Returns 0, or -1 if that range was not added. */
int tracegc_remove_roots(const void *start, size_t bytes);

/* Takes no roots from the range, outside the heap, until tracegc_unexclude(). It is for large
 * memory that never holds the only pointer to a block. Undo it before the range is unmapped.
 * Returns 0, or -1 if the range is empty or 256 are excluded already. */
int tracegc_exclude(const void *start, size_t bytes);
/* Returns 0, or -1 if that range was not excluded. */
int tracegc_unexclude(const void *start, size_t bytes);

/* Keeps the block that `pointer` points into, and all that it reaches, although the program hides
 * every pointer to it. That lasts until tracegc_unkeep() or free(), and through realloc(). Both
 * return 0, or -1 if there is no such block. */
int tracegc_keep(const void *pointer);
int tracegc_unkeep(const void *pointer);

/* Later versions only add fields at the end. Sizes count whole slots. */
struct tracegc_stats {
    uint64_t cycles;  /* completed */
    uint64_t skipped; /* begun, but reclaimed nothing because the roots could not be known */
    uint64_t reclaimed_bytes;
    uint64_t reclaimed_blocks;
    uint64_t used_bytes; /* allocated now, or ready in a thread's cache */
    uint64_t live_bytes; /* what the last completed cycle kept */
    uint64_t heap_bytes; /* held from the system, free memory included */
    uint64_t stalls;
    uint64_t total_stall_ns;
    uint64_t longest_stall_ns;
    const char *marking;     /* the last completed cycle's method; a static string */
    const char *skip_reason; /* why the last cycle was skipped, or NULL; a static string */
    /* In mode=shelve and mode=audit, as of the last cycle. */
    uint64_t shelved_bytes;      /* ever sent from RAM to the shelf */
    uint64_t brought_back_bytes; /* ever brought back */
    uint64_t on_shelf_bytes;     /* there now, and not in RAM */
    uint64_t shelf_disk_bytes;   /* what its files take */
};

/* Pass sizeof *stats. Fields that this library does not have are set to zero. */
void tracegc_get_stats(struct tracegc_stats *stats, size_t stats_bytes);

#ifdef __cplusplus
}
#endif

#endif
