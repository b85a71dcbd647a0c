#pragma once

#include "report/output/page.h"
#include "report/service/service.h"

/* The service has at least one member. */
void stats_text_write(const struct page *page, const struct service *service);
