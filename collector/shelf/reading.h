/* Reading the shelf for a report, which needs the truth. It is read through its mappings, by
 * windows, and the oldest window leaves RAM as another is opened. */
#pragma once

#include "collector/shelf/records.h"

/* Before the next look, which would take their pages for ones that the program wanted. */
void reading_close_windows(struct shelf *shelf);
