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

/* The blocks from these two are zeroed, and go to free() and realloc() like any other. This one is
 * never scanned, so nothing that is stored in it keeps a block. */
void *tracegc_malloc_pointer_free(size_t bytes);
/* This one is scanned by its type's function alone. NULL with EINVAL if there is no such type. */
void *tracegc_malloc_typed(size_t bytes, int type);

/* Passes each pointer of the block to tracegc_mark_pointer(). It runs while the program is stopped
 * at any instruction, on a thread of the collector's or in a copy of the process. So it must not
 * allocate, lock, use stdio or count on its own writes. `bytes` may exceed the size asked for. */
struct tracegc_marker;
typedef void tracegc_trace_fn(void *block, size_t bytes, struct tracegc_marker *marker);
void tracegc_mark_pointer(struct tracegc_marker *marker, const void *pointer);
/* Returns a new type, or -1 once there are 29. */
int tracegc_define_type(tracegc_trace_fn *trace);

enum tracegc_finalizer_order {
    /* What the block reaches is finalized later. One that leads back to itself through others never
     * is. */
    TRACEGC_FINALIZE_ORDERED,
    TRACEGC_FINALIZE_UNORDERED
};

/* Once a cycle finds the block unreachable, it keeps it, and `finalize` becomes due. `data` is a
 * root until then. This replaces any earlier finalizer. NULL removes it, as do free() and a
 * realloc() that moves. Returns 0, or -1 if no block starts there or memory is exhausted. */
int tracegc_register_finalizer(void *block, void (*finalize)(void *block, void *data), void *data,
                               enum tracegc_finalizer_order order);
/* Runs the finalizers that are due, on this thread, and returns their number. Nothing else does. */
size_t tracegc_finalize(void);

/* Stores `target` in the link, which should lie in a pointer-free block. The cycle that finds the
 * target unreachable stores NULL there, before any finalizer is due. Just read the link: what it
 * gives is safe to use. Freeing the link's block unregisters it. Unregister a link before freeing
 * its target. Returns 0, or -1 if the link is unaligned, the target in no block, or memory
 * exhausted. */
int tracegc_register_weak(void **link, void *target);
/* Returns 0, or -1 if it is not registered, as after it was cleared. */
int tracegc_unregister_weak(void **link);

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
