/* The text of the commands that say who holds memory: `top`, `why` and `diff`. */
#pragma once

#include "report/analysis/findings.h"
#include "report/analysis/growth.h"
#include "report/analysis/paths.h"
#include "report/output/page.h"

void holders_text_write_top(const struct page *page, const struct findings *findings);
void holders_text_write_paths(const struct page *page, const struct snapshot *snapshot,
                              const struct paths *paths, const char *subject, bool is_address);
void holders_text_write_growth(const struct page *page, const struct growth *growth);
