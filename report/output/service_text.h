/* A service's processes as a table, the audit's verdict, and the stacks that its records hold. */
#pragma once

#include "report/output/page.h"
#include "report/service/verdict.h"

/* Like processes together, each kind with its sums and its largest members. */
void service_text_write_kinds(const struct page *page, const struct service *service);

/* One line for each process, with its mode and health. */
void service_text_write_list(const struct page *page, const struct service *service);

void service_text_write_verdict(const struct page *page, const struct verdict *verdict,
                                const char *prefix);

/* From records: findings->live. */
void service_text_write_held(const struct page *page, const struct findings *findings);
