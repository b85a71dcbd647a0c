/* The text of what `check` finds besides leaks. */
#pragma once

#include "report/analysis/conduct.h"
#include "report/output/page.h"

void conduct_text_write_misuses(const struct page *page, const struct conduct *conduct);

/* The open descriptors and the heap's profile, where they were asked for. */
void conduct_text_write_usage(const struct page *page, const struct conduct *conduct);
