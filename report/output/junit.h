/* JUnit's XML, for a CI server's list of tests. Each test of report/analysis/tests.h is a case,
 * which fails if it leaked, and has an error if it was not checked in full. */
#pragma once

#include "report/analysis/findings.h"
#include "report/output/page.h"

/* Stacks are as long as they are on `page`. */
void junit_write(FILE *stream, const struct findings *findings, const struct page *page);
