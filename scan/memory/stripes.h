/* Which private memory is untouched, under gVisor.
 *
 * It has no page tables to show, calls every page resident, and commits a page that is only read.
 * But it does say how much of each mapping is resident. So a sparse mapping is cut into stripes for
 * a moment, by turning PROT_EXEC over on every other one, and those that hold something are cut
 * again. Whatever is not found untouched is read. */
#pragma once

#include "scan/memory/memory.h"

/* As memory_survey() with details. Where residence misleads, it also fills `untouched`. */
reason stripes_survey(struct memory *memory);
