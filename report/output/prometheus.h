/* Prometheus's text format, with a series for each process. A figure that is unknown has none.
 * Nothing is done for a null stream. */
#pragma once

#include <stdio.h>

#include "report/service/service.h"

void prometheus_write(FILE *stream, const struct service *service);
