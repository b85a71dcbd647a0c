/* What the program's own threads owe to the shelf: around a call that changes what some pages of
 * the heap are, and as chunks are freed or moved. Safe in a signal handler. */
#pragma once

#include "collector/shelf/records.h"

/* Between the two, nothing in the range changes hands or is written to the disk. */
struct chunk_run shelf_hold(struct shelf *shelf, struct range range);
void shelf_release(struct shelf *shelf, struct chunk_run held);

bool shelf_meets(const struct shelf *shelf, struct range range);

/* Puts zeros in place of the shelved pages of a held range, where MADV_DONTNEED would bring back
 * the file's bytes. False if the kernel refuses. */
bool shelf_discard(struct shelf *shelf, struct range pages);

/* After mlockall() has brought everything back, which no touch of the program's did. */
void shelf_forget(struct shelf *shelf);

/* Between holding both and moving the pages of one large block to another. */
void shelf_before_move(struct shelf *shelf, struct chunk_run to, struct chunk_run from);

/* For heap->vacating. */
bool shelf_vacate(void *shelf, size_t first, size_t count, enum backing *backing);
/* Tries again for a chunk that it set aside. Needs chunks.lock. */
void shelf_vacate_late(struct shelf *shelf, size_t chunk);
