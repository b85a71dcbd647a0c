/* The JSON of `check` and `leaks`, under the rules of json.h. */
#pragma once

#include "report/output/json.h"

void leaks_json_write(FILE *stream, const struct findings *findings);
