/* The text of `stats`. */
#pragma once

#include "report/output/page.h"

void stats_text_write(const struct page *page, const struct snapshot *snapshot);
