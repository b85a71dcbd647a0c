/* The life of the process in a fixed space: its memory over time, its latest cycle, and why cycles
 * were skipped. Any thread may use it. A note that would have to wait for another is dropped. */
#pragma once

#include "inspect/residence.h"

/* At the start, and in the child of a fork. */
void history_start(const struct subject *subject);

/* The memory as it is now. The residence may be NULL. */
void history_note_memory(const struct subject *subject, const struct residence *residence);
/* From the job that ran it. The failure is NULL if it was completed. */
void history_note_cycle(reason failure);

/* Only where cycles are forced is anything counted. Returns the earlier total. */
size_t history_count_allocated(size_t bytes);

void history_describe(struct snapshot_encoder *encoder, const struct subject *subject);
