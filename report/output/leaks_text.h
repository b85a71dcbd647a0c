/* The text of `leaks` and `check`. */
#pragma once

#include "report/analysis/findings.h"
#include "report/output/page.h"

/* The prefix marks the verdict as ours among a program's own messages. */
void leaks_text_write(const struct page *page, const struct findings *findings, const char *prefix);

/* Its first line alone. */
void leaks_text_write_verdict(const struct page *page, const struct findings *findings,
                              const char *prefix);
