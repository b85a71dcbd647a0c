/* Which pages lie unused, reads included. The processor sets a bit for each page that it touches.
 * MADV_COLD clears those bits and the kernel adds them up for each mapping, so the heap is cut into
 * short mappings for the moment in which it is asked. The marker touches pages too, so the watch
 * runs from the end of one cycle to the start of the next. */
#pragma once

#include "collector/shelf/records.h"

/* Both go by the pages that the last look found. */
void usage_watch(struct shelf *shelf);
/* Updates the idle_cycles of every record. */
void usage_measure(struct shelf *shelf);
