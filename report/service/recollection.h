/* What a service adds to the findings, once these have each of its snapshots: the processes that
 * are missing, memory over time, and what records can tell in place of a graph. */
#pragma once

#include "report/analysis/findings.h"
#include "report/service/service.h"

void recollection_add(struct findings *findings, const struct service *service);
