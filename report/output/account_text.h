/* Where the resident memory is, and how that changed. */
#pragma once

#include "report/output/page.h"
#include "report/service/account.h"

/* `remark` reads on from the total, or is empty. */
void account_text_write(const struct page *page, const struct account *account, const char *remark);
void account_text_write_change(const struct page *page, const struct account *old,
                               const struct account *new);

/* "unknown" for UNKNOWN. */
const char *account_text_size(uint64_t bytes);
