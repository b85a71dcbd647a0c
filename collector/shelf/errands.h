/* Choosing what to do with each chunk, from its record. */
#pragma once

#include "collector/shelf/records.h"

/* Sends away what is lost, and as much as a limit demands of what lies unused. Takes back what is
 * mostly in RAM again. Returns whether any of that is worth a survey. */
bool errands_choose(struct shelf *shelf);

/* After a survey: adds a few MiB that would take less disk, or fewer mappings, in a new file. */
void errands_add_repacking(struct shelf *shelf);
