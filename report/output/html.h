/* One page that needs nothing else: page.html with its style, its script and the findings. */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

/* `lost` chooses which flame graph shows first. */
void html_write(FILE *stream, const struct findings *findings, bool lost);
