/* Memory in which a process could leak unseen: what lies outside the heap, and the pools that a
 * runtime cuts from the heap. Where there is much of it, no report may give an all-clear. */
#pragma once

#include "report/service/service.h"

/* Adds to the service's `unseen`. A running process is looked at for its libraries and switches. */
void unseen_add(struct service *service, const struct snapshot *snapshot);
