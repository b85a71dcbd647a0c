/*
 * The JSON of each command, which docs/formats.md describes. Fields may be added; any other change
 * needs a new version. Nothing is done for a null stream.
 */
#pragma once

#include <jansson.h>

#include "report/analysis/findings.h"
#include "report/analysis/growth.h"
#include "report/analysis/paths.h"

void json_write_top(FILE *stream, const struct findings *findings);
void json_write_paths(FILE *stream, const struct snapshot *snapshot, const struct paths *paths);
void json_write_growth(FILE *stream, const struct growth *growth);

/* The rest are the parts that reports are made of. */
json_t *json_start_report(const char *command, const char *const *gaps, size_t gap_count);
void json_finish_report(FILE *stream, json_t *report);

/* Takes over the value. A field that memory ran out for must not just go missing. */
void json_set(json_t *object, const char *key, json_t *value);

/* An array of what `make` gives for the address of each item of an ARRAY. */
#define JSON_OF_EACH(array, make) \
    ({ \
        json_t *list = json_array(); \
        for (size_t place = 0; place < (array).count; place++) \
            json_array_append_new(list, make(&(array).items[place])); \
        list; \
    })

json_t *json_of_number(uint64_t number);
json_t *json_of_amount(struct amount amount);
json_t *json_of_texts(const char *const *texts, size_t count);
json_t *json_of_stack(const struct stack *stack);
json_t *json_of_process(const struct process *process);

/* As a string, since many readers of JSON keep only 53 bits. */
json_t *json_of_address(uint64_t address);
