/* Running the errands: the only places where a chunk that is in use changes its backing.
 * tests/models/shelf.pml is the protocol in small. Both need a survey since [calm] began. */
#pragma once

#include "collector/shelf/records.h"

/* Every ERRAND_WRITE, in batches: each is written and synced beside the program, and then compared
 * and mapped in a stop. */
void handover_write(struct shelf *shelf);

/* Every ERRAND_RESTORE among these chunks. */
void handover_restore(struct shelf *shelf, struct chunk_run within);
