/* The JSON of `stats`, `ps` and `audit`. Nothing is done for a null stream. */
#pragma once

#include "report/output/json.h"
#include "report/service/account.h"
#include "report/service/verdict.h"

void service_json_write_stats(FILE *stream, const struct service *service);
void service_json_write_list(FILE *stream, const struct service *service);
void service_json_write_verdict(FILE *stream, const struct service *service,
                                const struct verdict *verdict);

json_t *service_json_of_account(const struct account *account);
/* Null in JSON for UNKNOWN. */
json_t *service_json_of_figure(uint64_t number);
