/* One page that needs nothing else: page.html with its style, its script and the findings. */
#pragma once

#include <stdio.h>

#include "report/analysis/findings.h"

/* `lost` puts the leaks first, or else the holders. */
void html_write(FILE *stream, const struct findings *findings, bool lost);
