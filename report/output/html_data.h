/* The findings as the page's script reads them. html/data.js declares the same shape. */
#pragma once

#include "report/output/json.h"

json_t *html_data(const struct findings *findings, bool lost);
