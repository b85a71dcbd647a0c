/* Keeping the process's record up to date, under record=DIR. Without it these do nothing.
 *
 * No thread waits for a time to come: a record is written as the program allocates and after
 * cycles, within a small share of the time. Each update is a job of the driver's. */
#pragma once

#include "collector/heap/heap.h"

/* From the constructor. */
void recorder_start(void);
/* The child gets its record when it first has something to say, so a fork costs nothing. */
void recorder_after_fork_in_child(void);

/* Before a slow allocation, with no lock held. */
void recorder_poll(size_t used_bytes);
/* In the job of a cycle that has just ended. */
void recorder_after_cycle(void);
/* For news that must survive a kill in the next instant. The caller waits. */
void recorder_update_now(void);
void recorder_update_in_job(void);

/* Before a call after which the process may no longer be able to create its record. */
void recorder_before_losing_rights(void);
/* While cycles are excluded: before an exec, and after one that failed. */
void recorder_note_exec(bool failed);
void recorder_finish(void);
