/* Memory that the operator or the program has declared to hold no pointer that counts. */
#pragma once

#include "scan/memory/mappings.h"

/* exclude=, before the first cycle: "shared", or the start of a path, with commas between. */
void exclusions_set_names(const char *names, size_t length);

/* While no cycle runs. False if there is no room, or if that range was not added. */
bool exclusions_add(struct range range);
bool exclusions_remove(struct range range);

/* Whether it is excluded by name, or is shared and lies within one range. */
bool exclusions_cover(const struct mapping *mapping);
bool exclusions_hold(struct range range);
void exclusions_each_range(range_fn *visit, void *argument);
