/* Reading shared memory without making it resident in the program: through a second mapping of one
 * window after another, in our own part of the address space. That also works while the program
 * runs, whatever it unmaps or protects meanwhile. */
#pragma once

#include "scan/memory/mappings.h"

#define ALIAS_WINDOW_BYTES MIB

/* Visits the pages of the part that are in memory. The buffer has WORLD_READ_BUFFER_BYTES. False,
 * perhaps after some visits, if there can be no such mapping or the world has failed. */
bool alias_read(struct world *world, const struct mapping *mapping, struct range part, void *buffer,
                bytes_fn *visit, void *argument);
