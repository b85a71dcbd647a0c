/*
 * The JSON of each command, which docs/formats.md describes. Fields may be added; any other change
 * needs a new version. Nothing is done for a null stream.
 */
#pragma once

#include <jansson.h>

#include "report/analysis/findings.h"
#include "report/analysis/growth.h"
#include "report/analysis/paths.h"

/* `wait_status` is the checked program's, or null for `leaks`. */
void json_write_leaks(FILE *stream, const struct findings *findings, const int *wait_status);
void json_write_top(FILE *stream, const struct findings *findings);
void json_write_paths(FILE *stream, const struct snapshot *snapshot, const struct paths *paths);
void json_write_stats(FILE *stream, const struct snapshot *snapshot);
void json_write_growth(FILE *stream, const struct growth *growth);

/* Parts that the HTML page has too. */
json_t *json_of_number(uint64_t number);
json_t *json_of_amount(struct amount amount);
json_t *json_of_texts(const char *const *texts, size_t count);
