#pragma once

#include <check.h>

TCase *address_map_tests(void);
TCase *catalog_tests(void);
TCase *sampler_tests(void);
TCase *unwind_tests(void);
